// Tasks that can run on a GPU. Without nvcc and `rivno::gpu` they still compile, and use the CPU.
#pragma once

#include <rivno/gpu/detail/forms.hpp>
#include <rivno/gpu/image.hpp>
#include <rivno/gpu/reduction.hpp>
#include <rivno/gpu/stream.hpp>
#include <rivno/gpu/table.hpp>
#include <rivno/gpu/tally.hpp>
#include <rivno/rivno.hpp>
