// What the loops of C and Fortran programs have in common, and how their callbacks run and fail.
#pragma once

#include <fmt/format.h>

#include <boost/core/noncopyable.hpp>
#include <cfenv>
#include <optional>
#include <stdexcept>
#include <string>

namespace rivno::detail {

/// Masks floating-point traps while it lasts, also in the threads that start meanwhile. Fortran
/// programs often turn them on, and Rivno's own estimates divide by zero and use infinities.
class TrapMask : boost::noncopyable {
 public:
  TrapMask() { std::feholdexcept(&program_); }
  ~TrapMask() { std::fesetenv(&program_); }

  [[nodiscard]] const std::fenv_t& program() const { return program_; }

 private:
  std::fenv_t program_{};
};

/// While it lasts, this thread has the program's traps and rounding, and `rivno_fail` reports to
/// it.
class CallbackScope : boost::noncopyable {
 public:
  explicit CallbackScope(const TrapMask& mask) {
    std::fegetenv(&own_);
    std::fesetenv(&mask.program());
    current_ = this;
  }
  ~CallbackScope() {
    current_ = nullptr;
    std::fesetenv(&own_);
  }

  /// This thread's, or null.
  static CallbackScope* current() { return current_; }

  /// Only the first text is kept.
  void fail(const char* text) {
    if (!text_) text_ = text;
  }
  /// Of a callback that has just returned `status`.
  [[nodiscard]] bool has_failed(int status) const { return status != 0 || text_.has_value(); }
  [[noreturn]] void raise(const std::string& who, const std::string& where, int status) const {
    throw std::runtime_error(fmt::format("{} failed {}: {}", who, where,
                                         text_.value_or(fmt::format("it returned {}", status))));
  }

 private:
  static inline thread_local CallbackScope* current_ = nullptr;
  std::fenv_t own_{};
  std::optional<std::string> text_;
};

/// What differs for a call that comes through the Fortran module.
struct Dialect {
  /// Added to an item's or a cell's index in messages.
  int first_index = 0;
  /// What the module found wrong with the arguments, or null.
  const char* objection = nullptr;
  bool has_integer_cells = false;
};

/// A C++ task is known by its type. These loops all have one type, and a callback's address differs
/// between ranks and launches, so each is known by the name that the program gives it.
struct ForeignLoop {
  /// `its_objection` is what is wrong with the loop's other arguments, or null.
  ForeignLoop(const char* kind, const char* its_name, const char* its_objection,
              Dialect its_dialect, const TrapMask& its_mask)
      : name(its_name != nullptr ? its_name : ""),
        label(fmt::format("{} '{}'", kind, name)),
        objection(its_dialect.objection != nullptr ? its_dialect.objection
                  : name.empty()                   ? "it needs a name"
                                                   : its_objection),
        dialect(its_dialect),
        mask(its_mask) {}

  /// For `Work::prepare`, from where a bad argument reaches the ranks that have none.
  void check_arguments() const {
    if (objection == nullptr) return;
    throw std::invalid_argument(fmt::format("{} cannot run: {}", label, objection));
  }

  std::string name;
  /// Such as "reduction 'energy'". Checkpoints and records hold it, so its form must never change.
  std::string label;
  const char* objection;
  Dialect dialect;
  const TrapMask& mask;
};

}  // namespace rivno::detail
