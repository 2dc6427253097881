// The whole of Rivno's CPU interface. Tasks for the GPU add <rivno/gpu.hpp>.
#pragma once

#include <rivno/box.hpp>
#include <rivno/context.hpp>
#include <rivno/error.hpp>
#include <rivno/interval.hpp>
#include <rivno/options.hpp>
#include <rivno/outcome.hpp>
#include <rivno/run_record.hpp>
#include <rivno/runtime.hpp>
#include <rivno/task.hpp>
#include <rivno/tree.hpp>
