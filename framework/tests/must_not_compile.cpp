// Each call must give exactly one error, the sentence that holds the words after "says".
#include "flawed_types.hpp"

#ifdef RIVNO_EXPECT_ERRORS
#include <Eigen/Core>

struct WorkspaceNotConst {
  int make_workspace();
  double operator()(std::int64_t, int&) const;
};

void misuse_of_fields(rivno::Runtime& runtime, std::vector<double> values,
                      const std::vector<double>& fixed, std::vector<std::string> names) {
  rivno::in(std::list<double>{});  // says a field must be a contiguous range
  rivno::out(fixed);               // says cannot be const
  rivno::in(values, 2.5);          // says an integer width
  rivno::in(names, 2, 8);          // says a field with a stride needs
  runtime.for_each(rivno::fields(rivno::in(fixed), rivno::out(values)),
                   [](double, double) {});           // says takes each field
  runtime.reduce({0, 9}, 0.0, WorkspaceNotConst{});  // says a function object with a workspace
  runtime.transform({0, 9},
                    [](std::int64_t) { return Eigen::VectorXd(); });  // says <rivno/eigen.hpp>
  const Eigen::VectorXd some;
  runtime.transform({0, 9}, [&](std::int64_t) { return some + some; });  // says .eval()
}

void misuse(rivno::Runtime& runtime, std::span<int> cells) {
  using namespace flawed;
  const Interval range;
  const auto item = [](std::int64_t) { return 0.5; };
  const auto by_value = [](int) {};
  runtime.run(Splits<int*>{}, static_cast<int*>(nullptr));  // says cell cannot hold a pointer
  runtime.run(Gives<Unpackable>{}, range);                  // says a result must be trivially
  runtime.run(ComputeNotConst{}, range);                    // says R compute(S) const
  runtime.run(MergeInPlace{}, range);                       // says exactly its result type
  runtime.run(Sound{}, 5);                                  // says does not split by itself
  runtime.run(SplitPrivate{}, range);                       // says split must be a public
  runtime.run(SizeNotConst{}, range);                       // says size(S) must be const
  runtime.run(CommutativeNotStatic{}, range);               // says commutative must be
  runtime.run(WorkspaceUnused{}, range);                    // says make_workspace must be
  runtime.run(TallyByValue{}, range);                       // says a tally needs both
  runtime.run(NeedsNotConst{}, range);                      // says needs must be
  runtime.run(PriorityInOrder{}, range);                    // says priority must be
  runtime.search(NoValue{}, 0);                             // says R value(const Node&)
  runtime.reduce(range, 0, item);                           // says reduce needs a first value
  runtime.parallel_for(range, [] {});                       // says parallel_for needs
  runtime.for_each(cells, by_value);                        // says a function that takes `Cell&`
  runtime.for_each(cells, cells, by_value);                 // says returns an Out
  runtime.map(range, by_value, item);                       // says map needs a function
  runtime.map(range, item, by_value);                       // says map needs a sink
  runtime.transform(std::vector<int*>{}, [](int*) { return 0; });  // says a range of values that
  runtime.transform(cells, by_value);  // says transform needs a function
}
#endif
