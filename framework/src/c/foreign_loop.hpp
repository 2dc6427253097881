// What the loops of C and Fortran programs have in common.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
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
