// Eigen's vectors and matrices as inputs, results and fields.
#include <rivno/eigen.hpp>

#include "support.hpp"

namespace {

struct EigenResult {
  Eigen::Vector3d fixed;
  Eigen::Matrix<std::complex<float>, Eigen::Dynamic, 2, Eigen::RowMajor> complex;
  std::vector<Eigen::ArrayXi> arrays;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(fixed, complex, arrays);
  }
};

TEST(Eigen, TravelsAsInputsAndInsideResults) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  std::vector<Eigen::MatrixXd> inputs(30);
  for (int i = 0; i < 30; ++i) inputs[i] = Eigen::VectorXd::LinSpaced(2 * i, 1, 9).reshaped(i, 2);
  const auto solve = [](const Eigen::MatrixXd& input) {
    support::nap(1e-3);
    return EigenResult{{input.sum(), double(input.rows()), double(input.cols())},
                       input.cast<std::complex<float>>(),
                       {input.col(1).cast<int>().array()}};
  };
  const std::vector<EigenResult> results = runtime.transform(inputs, solve);
  for (int i = 0; i < 30; ++i) {
    const EigenResult wanted = solve(inputs[i]);
    EXPECT_TRUE(results[i].fixed == wanted.fixed);
    EXPECT_TRUE(results[i].complex.rows() == i && results[i].complex == wanted.complex);
    EXPECT_TRUE((results[i].arrays.at(0) == wanted.arrays[0]).all());
  }
}

TEST(Eigen, IsSummedAndChecked) {
  rivno::Runtime runtime(MPI_COMM_WORLD, {.check = rivno::Check::laws});
  const auto item = [](std::int64_t i) { return Eigen::Vector2d(1, double(i)); };
  EXPECT_TRUE(runtime.reduce({0, 100}, Eigen::Vector2d(0, 0), item) == Eigen::Vector2d(100, 4950));
}

TEST(Eigen, HoldsFields) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  const Eigen::MatrixXd columns = Eigen::VectorXd::LinSpaced(60, 1, 60).reshaped(3, 20);
  Eigen::MatrixXd rows(20, 3);
  runtime.for_each(rivno::fields(rivno::in(columns, 3), rivno::out(rows, 3, 20)),
                   [](std::span<const double> from, std::span<double> to) {
                     std::ranges::copy(from, to.begin());
                   });
  EXPECT_TRUE(rows == columns.transpose());
  support::expect_error(
      [&] { runtime.for_each(rivno::fields(rivno::in(rows, 3)), [](std::span<const double>) {}); },
      {"a stride of 20"});
}

TEST(Eigen, StartsAsZeroInAnOutput) {
  rivno::Runtime runtime(MPI_COMM_WORLD);
  std::vector<Eigen::Vector3d> forces(400, Eigen::Vector3d(7, 7, 7));
  runtime.for_each(rivno::fields(rivno::out(forces)),
                   [](Eigen::Vector3d& force) { force += Eigen::Vector3d(1, 2, 3); });
  EXPECT_EQ(std::ranges::count(forces, Eigen::Vector3d(1, 2, 3)), 400);
}

}  // namespace
