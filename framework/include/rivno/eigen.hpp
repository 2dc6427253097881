// Lets Eigen's dense vectors, matrices and arrays travel between ranks.
#pragma once

#include <Eigen/Core>
#include <rivno/detail/archive.hpp>

namespace rivno::detail::archive {

template <class T>
  requires std::derived_from<T, Eigen::PlainObjectBase<T>>
struct EigenForm<T> {
  using Scalar = typename T::Scalar;
  static constexpr bool is_dynamic = T::SizeAtCompileTime == Eigen::Dynamic;

  static void save(Writer& writer, const T& matrix) {
    if constexpr (is_dynamic) writer(std::int64_t{matrix.rows()}, std::int64_t{matrix.cols()});
    transfer(writer, std::span(matrix.data(), matrix.size()));
  }

  static void load(Reader& reader, T& matrix) {
    if constexpr (is_dynamic) {
      std::int64_t rows = 0;
      std::int64_t columns = 0;
      reader(rows, columns);
      matrix.resize(rows, columns);
    }
    transfer(reader, std::span(matrix.data(), matrix.size()));
  }

 private:
  template <class Archive, class Value>
  static void transfer(Archive& archive, std::span<Value> values) {
    if constexpr (std::is_arithmetic_v<Scalar>) {
      archive(cereal::binary_data(values.data(), values.size_bytes()));
    } else {
      for (Value& value : values) archive(value);
    }
  }
};

}  // namespace rivno::detail::archive
