// Turns values into bytes and back: by cereal where a type has a way, else as its own bytes.
#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/cereal.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/complex.hpp>
#include <cereal/types/deque.hpp>
#include <cereal/types/forward_list.hpp>
#include <cereal/types/list.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/queue.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/stack.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/tuple.hpp>
#include <cereal/types/unordered_map.hpp>
#include <cereal/types/unordered_set.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/valarray.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <cstring>
#include <functional>
#include <rivno/detail/digest.hpp>
#include <rivno/detail/flaw.hpp>
#include <rivno/detail/large_buffer.hpp>
#include <rivno/detail/object_slicing.hpp>
#include <rivno/detail/opaque.hpp>
#include <rivno/detail/pointers.hpp>
#include <rivno/detail/shape.hpp>
#include <span>
#include <stdexcept>

namespace cereal::memory_detail {
template <class T>
struct PtrWrapper;
}

namespace rivno::detail {

template <class T>
concept EigenMatrix = std::same_as<T, typename T::PlainObject> && requires(const T& matrix) {
  std::span<const typename T::Scalar>(matrix.data(), matrix.size());
};

/// Takes a value as numbers of known kinds, for the check modes.
class Viewer {
 public:
  enum class Nest : std::uint8_t { none, length, group, unordered, heap };

  virtual ~Viewer() = default;

  /// `members` is null unless the value is an aggregate.
  virtual void enter(Nest nest, const void* value, const Shape* members) = 0;
  virtual void leave() = 0;
  virtual void add(const void* values, const Shape& shape, std::size_t count) = 0;
};

}  // namespace rivno::detail

// A namespace of its own keeps these `save` and `load` functions away from other archives.
namespace rivno::detail::archive {

class Writer : public cereal::OutputArchive<Writer, cereal::AllowEmptyClassElision> {
 public:
  explicit Writer(Bytes& bytes) : OutputArchive(this), bytes_(&bytes) {}
  /// It keeps no bytes, only their digest.
  explicit Writer(Digest& digest) : OutputArchive(this), digest_(&digest) {}
  /// It keeps no bytes either.
  explicit Writer(Viewer& viewer) : OutputArchive(this), viewer_(&viewer) {}
  /// It only adds to that count of bytes.
  explicit Writer(std::uint64_t& count) : OutputArchive(this), count_(&count) {}

  void write(const void* data, std::size_t size) {
    const auto* first = static_cast<const std::byte*>(data);
    if (digest_ != nullptr) return digest_->add({first, size});
    if (viewer_ != nullptr) return viewer_->add(data, shape_of<std::byte>, size);
    if (count_ != nullptr) {
      *count_ += size;
      return;
    }
    // Room to spare, lest the few bytes that follow a large block make it move.
    if (size > bytes_->capacity()) reserve_large(*bytes_, bytes_->size() + size + 4096);
    bytes_->insert(bytes_->end(), first, first + size);
  }

  /// Null where it keeps bytes.
  [[nodiscard]] Digest* digest() const { return digest_; }
  [[nodiscard]] Viewer* viewer() const { return viewer_; }
  void enter_unordered(int levels) {
    if (digest_ != nullptr) digest_->unordered_depth += levels;
  }

 private:
  Bytes* bytes_ = nullptr;
  Digest* digest_ = nullptr;
  Viewer* viewer_ = nullptr;
  std::uint64_t* count_ = nullptr;
};

class Reader : public cereal::InputArchive<Reader, cereal::AllowEmptyClassElision> {
 public:
  explicit Reader(std::span<const std::byte> bytes) : InputArchive(this), rest_(bytes) {}

  std::span<const std::byte> take(std::size_t size) {
    if (size > rest_.size()) throw std::length_error("load reads more than save wrote");
    return std::exchange(rest_, rest_.subspan(size)).first(size);
  }
  void read(void* data, std::size_t size) {
    if (size > 0) std::memcpy(data, take(size).data(), size);
  }
  [[nodiscard]] std::size_t bytes_left() const { return rest_.size(); }
  [[nodiscard]] std::span<const std::byte> rest() const { return rest_; }

 private:
  std::span<const std::byte> rest_;
};

// Cereal loads a smart pointer through a wrapper that it has no `save` for.
template <class T>
inline constexpr bool wraps_pointer = false;
template <class T>
inline constexpr bool wraps_pointer<cereal::memory_detail::PtrWrapper<T>> = true;

template <class T>
concept KnownToCereal =
    wraps_pointer<T> ||
    cereal::traits::is_output_serializable<T, cereal::BinaryOutputArchive>::value;

template <class T>
concept GoesAsBytes =
    std::is_arithmetic_v<T> ||
    (std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> &&
     (!KnownToCereal<T> || (object_slicing::Sliced<T> && object_slicing::ExtendsArray<T>)));

template <class T>
inline constexpr Viewer::Nest nest_of =
    GoesAsBytes<T>                     ? Viewer::Nest::none
    : requires { typename T::hasher; } ? Viewer::Nest::unordered
    : requires { typename T::container_type; typename T::value_compare; } ? Viewer::Nest::heap
                                       : Viewer::Nest::group;
template <class T>
inline constexpr Viewer::Nest nest_of<cereal::SizeTag<T>> = Viewer::Nest::length;
template <class T>
inline constexpr Viewer::Nest nest_of<cereal::NameValuePair<T>> = Viewer::Nest::none;
template <class T>
inline constexpr Viewer::Nest nest_of<cereal::BinaryData<T>> = Viewer::Nest::none;

template <class T>
concept Nests = std::is_class_v<T> && nest_of<T> != Viewer::Nest::none;

// Cereal calls these two round each value.
template <Nests T>
void prologue(Writer& writer, const T& value) {
  if constexpr (nest_of<T> == Viewer::Nest::unordered) writer.enter_unordered(+1);
  if (writer.viewer() == nullptr) return;
  const Shape* members = nullptr;
  if constexpr (std::is_aggregate_v<T>) members = &shape_of<T>;
  writer.viewer()->enter(nest_of<T>, std::addressof(value), members);
}
template <Nests T>
void epilogue(Writer& writer, const T& /*value*/) {
  if constexpr (nest_of<T> == Viewer::Nest::unordered) writer.enter_unordered(-1);
  if (writer.viewer() != nullptr) writer.viewer()->leave();
}

template <GoesAsBytes T>
void save(Writer& writer, const T& value) {
  static_assert(!holds_pointer<T>(), "rivno: a pointer or a view cannot travel between ranks.");
  if (writer.digest() != nullptr) return add_bytes_of(value, *writer.digest());
  if (writer.viewer() != nullptr) return writer.viewer()->add(&value, shape_of<T>, 1);
  require_no_pointer<T>();
  writer.write(&value, sizeof value);
}

template <GoesAsBytes T>
void load(Reader& reader, T& value) {
  reader.read(&value, sizeof value);
}

template <class T>
void save(Writer& writer, const cereal::BinaryData<T>& block) {
  using Element =
      std::remove_cv_t<std::remove_all_extents_t<std::remove_pointer_t<std::decay_t<T>>>>;
  if constexpr (std::is_trivially_copyable_v<Element>) {
    if (writer.viewer() != nullptr) {
      return writer.viewer()->add(block.data, shape_of<Element>, block.size / sizeof(Element));
    }
  }
  if (writer.digest() == nullptr) require_no_pointer<Element>();
  if (writer.digest() != nullptr && std::is_same_v<Element, long double>) {
    writer.digest()->is_whole = false;
  } else {
    writer.write(block.data, block.size);
  }
}

template <class T>
void load(Reader& reader, cereal::BinaryData<T>& block) {
  reader.read(block.data, block.size);
}

/// <rivno/eigen.hpp> specialises this.
template <class T>
struct EigenForm {
  static constexpr Flaw flaw = sizeof(T) > 0 ? Flaw::eigen : Flaw::none;
  static void save(Writer& /*writer*/, const T& /*matrix*/) { explain<flaw>(); }
  static void load(Reader& /*reader*/, T& /*matrix*/) { explain<flaw>(); }
};

// A program may have written cereal's functions for Eigen itself.
template <class T>
concept NeedsEigenForm = EigenMatrix<T> && !KnownToCereal<T> && !GoesAsBytes<T>;

template <NeedsEigenForm T>
void save(Writer& writer, const T& matrix) {
  EigenForm<T>::save(writer, matrix);
}

template <NeedsEigenForm T>
void load(Reader& reader, T& matrix) {
  EigenForm<T>::load(reader, matrix);
}

template <class A>
concept Ours = std::same_as<A, Writer> || std::same_as<A, Reader>;

template <Ours A, class T>
void serialize(A& archive, cereal::NameValuePair<T>& named) {
  archive(named.value);
}

template <Ours A, class T>
void serialize(A& archive, cereal::SizeTag<T>& tag) {
  archive(tag.size);
}

}  // namespace rivno::detail::archive

// So that `CEREAL_REGISTER_TYPE` binds a polymorphic type to them.
CEREAL_REGISTER_ARCHIVE(rivno::detail::archive::Writer)
CEREAL_REGISTER_ARCHIVE(rivno::detail::archive::Reader)
CEREAL_SETUP_ARCHIVE_TRAITS(rivno::detail::archive::Reader, rivno::detail::archive::Writer)

namespace rivno::detail {

using archive::Reader;
using archive::Writer;

template <class T>
Digest digest_of(const T& value) {
  Digest digest;
  Writer{digest}(value);
  return digest;
}

/// Slower than `digest_of`, but it leaves out neither unordered containers nor structs with
/// padding.
Digest digest_of_contents(const std::function<void(Writer&)>& write);

/// Writes `values` with no count before them.
template <class T>
void write_all(Writer& writer, std::span<const T> values) {
  if constexpr (archive::GoesAsBytes<T>) {
    require_no_pointer<T>();
    writer.write(values.data(), values.size_bytes());
  } else {
    for (const T& value : values) writer(value);
  }
}

template <class T>
void read_all(Reader& reader, std::span<T> values) {
  if constexpr (archive::GoesAsBytes<T>) {
    reader.read(values.data(), values.size_bytes());
  } else {
    for (T& value : values) reader(value);
  }
}

}  // namespace rivno::detail
