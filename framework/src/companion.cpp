#include "companion.hpp"

#include <system_error>

namespace rivno::detail {

Companion::Companion(std::function<void()> errand, std::uint64_t stack_bytes)
    : errand_(std::move(errand)) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (stack_bytes > 0) pthread_attr_setstacksize(&attributes, stack_bytes);
  const auto enter = [](void* self) -> void* {
    static_cast<Companion*>(self)->live();
    return nullptr;
  };
  const int error = pthread_create(&thread_, &attributes, enter, this);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start a thread");
}

Companion::~Companion() {
  dismissed_ = true;
  bell_.ring();
  pthread_join(thread_, nullptr);
}

void Companion::send() {
  sent_ = true;
  bell_.ring();
}

void Companion::live() {
  while (true) {
    const Doorbell::Ticket ticket = bell_.ticket();
    if (dismissed_) return;
    if (sent_.exchange(false)) {
      errand_();
    } else {
      bell_.wait(ticket);
    }
  }
}

}  // namespace rivno::detail
