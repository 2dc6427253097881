// For a program that keeps a file of its own under `rivno run`, as the farm does.
#pragma once

#include "files/fence.hpp"
#include "files/run_protocol.hpp"

namespace cli {

using rivno::detail::Fence;
using rivno::detail::progress_file;

}  // namespace cli
