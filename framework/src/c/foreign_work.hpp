// What the loops of C and Fortran programs have in common, as work for the runtime.
#pragma once

#include <rivno/detail/work.hpp>
#include <string>

#include "callbacks.hpp"

namespace rivno::detail {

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
class ForeignWork : public Work {
 public:
  /// A bad argument is thrown from here, inside the call, so that it reaches ranks that have none.
  void prepare() final;

  [[nodiscard]] const std::string& name() const { return name_; }

 protected:
  ForeignWork(const char* kind, const char* name, bool is_thread_safe, Dialect dialect,
              const TrapMask& mask);

  /// Such as "reduction 'energy'".
  [[nodiscard]] const std::string& label() const { return label_; }

  const Dialect dialect_;
  const TrapMask& mask_;

 private:
  /// Null where the arguments are good.
  [[nodiscard]] virtual const char* objection() const = 0;
  /// Once they are known to be.
  virtual void set_up() = 0;

  std::string name_;
  std::string label_;
};

}  // namespace rivno::detail
