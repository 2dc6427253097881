// Rivno's core. Random streams are in <rivno/random.hpp>, GPU tasks in <rivno/gpu.hpp>, and what
// lets Eigen's types travel in <rivno/eigen.hpp>.
#pragma once

#include <rivno/array.hpp>
#include <rivno/box.hpp>
#include <rivno/context.hpp>
#include <rivno/error.hpp>
#include <rivno/fields.hpp>
#include <rivno/file.hpp>
#include <rivno/future.hpp>
#include <rivno/interval.hpp>
#include <rivno/needs.hpp>
#include <rivno/options.hpp>
#include <rivno/outcome.hpp>
#include <rivno/run_record.hpp>
#include <rivno/runtime.hpp>
#include <rivno/search.hpp>
#include <rivno/task.hpp>
#include <rivno/topology.hpp>
#include <rivno/tree.hpp>
#include <rivno/view.hpp>
