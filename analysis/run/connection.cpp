#include "connection.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cstring>
#include <memory>
#include <random>

#include "messages.hpp"

namespace run {
namespace {

constexpr const char* loopback = "127.0.0.1";
constexpr int socket_flags = SOCK_CLOEXEC | SOCK_NONBLOCK;

void set_option(const cli::Descriptor& socket, int level, int name, int value) {
  setsockopt(socket.get(), level, name, &value, sizeof value);
}

/// Sets errno where it gives no socket.
cli::Descriptor connect_within(const std::string& host, int port, double seconds) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) {
    errno = EHOSTUNREACH;
    return cli::Descriptor();
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  int error = 0;
  for (const addrinfo* one = found; one != nullptr; one = one->ai_next) {
    cli::Descriptor line(socket(one->ai_family, SOCK_STREAM | socket_flags, 0));
    set_option(line, IPPROTO_TCP, TCP_NODELAY, 1);
    error = connect(line.get(), one->ai_addr, one->ai_addrlen) == 0 ? 0 : errno;
    if (error == EINPROGRESS) {
      std::array event{pollfd{line.get(), POLLOUT, 0}};
      socklen_t size = sizeof error;
      error = ETIMEDOUT;
      if (TEMP_FAILURE_RETRY(cli::poll_for(event, seconds)) > 0)
        getsockopt(line.get(), SOL_SOCKET, SO_ERROR, &error, &size);
    }
    if (error == 0) return line;
  }
  errno = error;
  return cli::Descriptor();
}

std::vector<std::string> outside_addresses() {
  std::vector<std::string> numbers;
  ifaddrs* all = nullptr;
  if (getifaddrs(&all) != 0) return numbers;
  for (const ifaddrs* one = all; one != nullptr; one = one->ifa_next) {
    if (one->ifa_addr == nullptr || one->ifa_addr->sa_family != AF_INET ||
        (one->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP)
      continue;
    numbers.emplace_back(inet_ntoa(reinterpret_cast<const sockaddr_in*>(one->ifa_addr)->sin_addr));
  }
  freeifaddrs(all);
  return numbers;
}

/// Sets the address's port.
template <class SocketAddress>
bool bind_to(const cli::Descriptor& socket, SocketAddress& address) {
  socklen_t size = sizeof address;
  auto* const plain = reinterpret_cast<sockaddr*>(&address);
  return bind(socket.get(), plain, size) == 0 && getsockname(socket.get(), plain, &size) == 0;
}

}  // namespace

std::string Message::rest() {
  std::string text;
  std::getline(fields >> std::ws, text);
  return text;
}

void Connection::send(std::string_view line) const {
  std::string whole(line);
  std::ranges::replace(whole, '\n', ' ');
  whole += '\n';
  // A peer that has not read for long enough to fill the buffers is not waiting for this line.
  ::send(socket_.get(), whole.data(), whole.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

std::optional<Message> Connection::receive() {
  constexpr std::size_t most_line_bytes = 8192;
  while (unread_.find('\n') == std::string::npos) {
    if (!is_open()) return std::nullopt;
    std::array<char, 1024> block{};
    const ssize_t count = recv(socket_.get(), block.data(), block.size(), MSG_DONTWAIT);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return std::nullopt;
    if (count <= 0 || unread_.size() > most_line_bytes) {
      socket_ = cli::Descriptor();
    } else {
      unread_.append(block.data(), count);
    }
  }
  const std::size_t end = unread_.find('\n');
  Message message(unread_.substr(0, end));
  unread_.erase(0, end + 1);
  return message;
}

std::optional<Message> Connection::receive_within(double seconds) {
  const double deadline = cli::monotonic_seconds() + seconds;
  while (true) {
    std::optional<Message> message = receive();
    const double left = deadline - cli::monotonic_seconds();
    if (message || !is_open() || left <= 0) return message;
    std::array events{event()};
    cli::poll_for(events, left);
  }
}

void Connection::limit_silence(double seconds) const {
  set_option(socket_, IPPROTO_TCP, TCP_USER_TIMEOUT, static_cast<int>(1e3 * seconds));
}

Address Address::parse(const std::string& text) {
  Address address;
  std::istringstream fields(text);
  std::getline(fields, address.secret, ',');
  (fields >> address.port).ignore();
  for (std::string host; std::getline(fields, host, ',');) address.hosts.push_back(host);
  if (address.hosts.empty()) throw std::runtime_error("the address of rivno run is missing");
  return address;
}

std::string Address::text() const {
  return fmt::format("{},{},{}", secret, port, fmt::join(hosts, ","));
}

Greeted greet(const Address& address, std::string_view greeting, double seconds) {
  std::vector<std::string> hosts = address.hosts;
  if (hosts.front() == cli::host_name()) hosts.insert(hosts.begin(), loopback);
  std::string cause;
  for (const std::string& host : hosts) {
    Connection connection(connect_within(host, address.port, std::min(seconds, 10.0)));
    if (cause.empty()) cause = connection.is_open() ? "it does not answer" : std::strerror(errno);
    connection.send(fmt::format("{} {}", address.secret, greeting));
    auto answer = connection.receive_within(seconds);
    if (answer && (answer->word == order::accepted || answer->word == order::refused))
      return {std::move(connection), std::move(*answer)};
  }
  throw std::runtime_error(fmt::format("{} cannot reach rivno run at port {} of {}: {}",
                                       cli::host_name(), address.port, address.hosts.front(),
                                       cause));
}

Listener::Listener(bool is_for_other_hosts) {
  std::random_device random;
  address_.secret = fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
  address_.hosts = is_for_other_hosts ? outside_addresses() : std::vector<std::string>{};
  address_.hosts.insert(address_.hosts.begin(), cli::host_name());

  if (is_for_other_hosts) {
    socket_ = cli::Descriptor(socket(AF_INET6, SOCK_STREAM | socket_flags, 0));
    set_option(socket_, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    sockaddr_in6 any{};
    any.sin6_family = AF_INET6;
    if (bind_to(socket_, any)) address_.port = ntohs(any.sin6_port);
  }
  if (address_.port == 0) {
    socket_ = cli::Descriptor(socket(AF_INET, SOCK_STREAM | socket_flags, 0));
    sockaddr_in own{};
    own.sin_family = AF_INET;
    own.sin_addr.s_addr = htonl(is_for_other_hosts ? INADDR_ANY : INADDR_LOOPBACK);
    if (!bind_to(socket_, own)) cli::checked(-1, "cannot open a port for the ranks");
    address_.port = ntohs(own.sin_port);
  }
  set_option(socket_, IPPROTO_TCP, TCP_NODELAY, 1);
  cli::checked(listen(socket_.get(), SOMAXCONN), "cannot open a port for the ranks");
}

void Listener::add_events(std::vector<pollfd>& events) const {
  events.push_back(cli::readable(socket_.get()));
  for (const auto& [connection, since] : strangers_) events.push_back(connection.event());
}

std::vector<Greeted> Listener::take_greeted() {
  constexpr double greeting_seconds = 10;
  const double now = cli::monotonic_seconds();
  for (int line = 0; (line = accept4(socket_.get(), nullptr, nullptr, socket_flags)) >= 0;)
    strangers_.emplace_back(Connection(cli::Descriptor(line)), now);
  std::vector<Greeted> greeted;
  for (auto& [connection, since] : strangers_) {
    std::optional<Message> first = connection.receive();
    if (first && first->word == address_.secret)
      greeted.push_back({std::move(connection), Message(first->rest())});
    if (first || now - since > greeting_seconds) connection = Connection();
  }
  std::erase_if(strangers_, [](const auto& stranger) { return !stranger.first.is_open(); });
  return greeted;
}

}  // namespace run
