// Sockets that carry lines of text, and never block once they are connected.
#pragma once

#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "system.hpp"

namespace run {

/// A line, from which the first word has been taken.
struct Message {
  explicit Message(const std::string& line) : fields(line) { fields >> word; }

  template <class T>
  T next() {
    T value{};
    fields >> value;
    return value;
  }
  std::string rest();

  std::istringstream fields;
  std::string word;
};

class Connection {
 public:
  explicit Connection(cli::Descriptor socket = cli::Descriptor()) : socket_(std::move(socket)) {}

  /// Errors show later, as the end of the connection.
  void send(std::string_view line) const;
  /// The next whole line that has come. The connection closes when there can be no more.
  std::optional<Message> receive();
  std::optional<Message> receive_within(double seconds);

  [[nodiscard]] bool is_open() const { return socket_.get() >= 0; }
  [[nodiscard]] pollfd event() const { return cli::readable(socket_.get()); }
  /// The connection then ends once the peer's host has not acknowledged a line for that long.
  void limit_silence(double seconds) const;

 private:
  cli::Descriptor socket_;
  std::string unread_;
};

/// Where a supervisor listens.
struct Address {
  static Address parse(const std::string& text);
  /// It has no spaces.
  [[nodiscard]] std::string text() const;

  /// Only the job's owner can know it.
  std::string secret;
  int port = 0;
  /// The host's name, and then the numbers by which other hosts may reach it.
  std::vector<std::string> hosts;
};

struct Greeted {
  Connection connection;
  Message answer;
};

/// Sends the greeting, and waits for the answer. Throws std::runtime_error where none comes.
Greeted greet(const Address& address, std::string_view greeting, double seconds);

/// Takes connections, and drops those that do not greet it with the secret.
class Listener {
 public:
  explicit Listener(bool is_for_other_hosts);

  [[nodiscard]] const Address& address() const { return address_; }
  void add_events(std::vector<pollfd>& events) const;
  /// Those that have greeted since the last call. `answer` is the greeting, without the secret.
  std::vector<Greeted> take_greeted();

 private:
  cli::Descriptor socket_;
  Address address_;
  /// With the time of each one's arrival.
  std::vector<std::pair<Connection, double>> strangers_;
};

}  // namespace run
