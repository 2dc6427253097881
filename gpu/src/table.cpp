#include <rivno/gpu/detail/device.hpp>
#include <rivno/gpu/table.hpp>

namespace rivno::detail {
namespace {

Bytes word_by_word(const TableStore& store) {
  const std::size_t elements = store.bytes.size() / store.element_bytes;
  Bytes words(store.bytes.size());
  for (std::size_t element = 0; element < elements; ++element) {
    for (std::size_t at = 0; at < store.element_bytes; at += store.word_bytes) {
      std::memcpy(&words[at * elements + element * store.word_bytes],
                  &store.bytes[element * store.element_bytes + at], store.word_bytes);
    }
  }
  return words;
}

}  // namespace

const void* resident(TableStore& store, gpu::Stream& stream) {
  const std::lock_guard lock(store.mutex);
  std::shared_ptr<void>& copy = store.on_device[stream.device()];
  if (copy || store.bytes.empty()) return copy.get();

  const ProfileRange range("rivno: copy a table");
  const std::shared_ptr<void> memory = device_memory(store.bytes.size());
  const Bytes words = store.word_bytes < store.element_bytes ? word_by_word(store) : Bytes{};
  stream.put<std::byte>(static_cast<std::byte*>(memory.get()), words.empty() ? store.bytes : words);
  // The device's other stream will read it too.
  stream.wait();
  copy = memory;
  return copy.get();
}

}  // namespace rivno::detail
