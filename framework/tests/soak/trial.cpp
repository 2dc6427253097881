#include "trial.hpp"

#include <array>
#include <sstream>
#include <stdexcept>
#include <thread>

#include "balancer/policy/choice_text.hpp"
#include "balancer/policy/plan.hpp"

namespace soak {
namespace {

constexpr std::array fault_names{
    "no fault",    "an item throws", "a merge throws", "a split throws",
    "a slow rank", "a stalled item", "a late rank",    "an allocation or a load fails"};

void rest(int microseconds) {
  std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
}

std::int64_t any_item(Random& random, std::int64_t items) {
  return random.below(std::max(static_cast<int>(items), 1));
}

}  // namespace

rivno::Options draw_options(Random& random, int ranks) {
  using Rule = rivno::Grain::Rule;
  rivno::Options options;
  options.balance = rivno::Balance(random.below(5));
  if (random.below(3) == 0) {
    do {
      options.presplit = rivno::Presplit(random.below(2));
      options.distribute = rivno::Distribute(random.below(3));
      options.pieces = pick(random, std::array{0, 1, 2, 5, 40});
    } while (rivno::detail::objection(
        {options.balance, options.presplit, options.distribute, options.pieces}));
  }
  options.threads = 1 + random.below(3);
  const int staffing = random.below(6);
  if (staffing == 0) options.stack_size = 4 << 20;
  if (staffing == 1) {
    options.backend = rivno::Backend::serial;
    options.threads = 1;
  }
  // Short runs have rules of their own, which need the default strategy and grain.
  if (random.below(4) == 0)
    return {
        .backend = options.backend, .threads = options.threads, .stack_size = options.stack_size};
  options.grain =
      pick(random, std::array<rivno::Grain, 8>{
                       {{}, {}, {}, 1, 7, Rule::guided, Rule::factoring, Rule::compute}});
  options.transfer = rivno::Transfer(random.below(4));
  options.transfer_memory = pick(random, std::array{4096, 1 << 16, 1 << 30});
  options.reproducible = random.below(4) == 0;
  if (ranks % 2 == 0 && random.below(3) == 0) options.hierarchy = {2, ranks / 2};
  return options;
}

std::string describe(const rivno::Options& options) {
  using namespace rivno::detail;
  std::ostringstream text;
  text << "--balance=" << balance_names[int(options.balance)]
       << " --presplit=" << presplit_names[int(options.presplit)]
       << " --distribute=" << distribute_names[int(options.distribute)]
       << " --threads=" << options.threads
       << " --transfer=" << transfer_names[int(options.transfer)]
       << " --transfer-memory=" << options.transfer_memory << " --grain=" << text_of(options.grain);
  if (options.pieces > 0) text << " --pieces=" << options.pieces;
  if (options.stack_size > 0) text << " --stack-size=" << options.stack_size;
  if (options.backend == rivno::Backend::serial) text << " --backend=serial";
  if (options.reproducible) text << " --reproducible";
  if (!options.hierarchy.empty()) text << " --hierarchy=2x" << options.hierarchy.back();
  return text.str();
}

// Sizes recur, so that runs also start from what earlier ones found.
Trial::Trial(Random& random, int own_rank, int ranks)
    : rank(own_rank),
      items(pick(random, std::array{0, 1, 3, 100, 100, 1000, 1000, random.below(40),
                                    random.below(400), random.below(3000)})),
      fault(random.below(3) == 0 ? Fault::none : Fault(random.below(fault_names.size()))),
      victim_item(any_item(random, items)),
      victim_rank(random.below(ranks)),
      first_slow_item(any_item(random, items)) {}

void Trial::arrive() const {
  if (fault == Fault::late_rank && rank == victim_rank) rest(15'000);
}

void Trial::visit(std::int64_t item) const {
  trip(Fault::item_throws, item, item + 1);
  if (item >= first_slow_item && item < first_slow_item + slow_items) rest(150);
  if (fault == Fault::slow_rank && rank == victim_rank && item % (items / 32 + 1) == 0) rest(500);
  if (fault == Fault::stalled_item && item == victim_item) rest(25'000);
}

void Trial::trip(Fault kind, std::int64_t begin, std::int64_t end) const {
  if (fault == kind && begin <= victim_item && victim_item < end) throw std::domain_error(planted);
}

Trial Trial::without_fault() const {
  Trial trial = *this;
  trial.fault = Fault::none;
  return trial;
}

std::string Trial::text() const {
  return std::to_string(items) + " items, " + fault_names[int(fault)];
}

}  // namespace soak
