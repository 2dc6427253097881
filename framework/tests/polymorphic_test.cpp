// Polymorphic types that are registered with cereal travel behind smart pointers.
#include <cereal/types/memory.hpp>
#include <cereal/types/polymorphic.hpp>

namespace shapes {

struct Shape {
  virtual ~Shape() = default;
  [[nodiscard]] virtual std::int64_t area() const = 0;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(width);
  }

  std::int64_t width = 0;
};

struct Square : Shape {
  [[nodiscard]] std::int64_t area() const override { return width * width; }
};

struct Rectangle : Shape {
  [[nodiscard]] std::int64_t area() const override { return width * height; }

  template <class Archive>
  void serialize(Archive& archive) {
    archive(cereal::base_class<Shape>(this), height);
  }

  std::int64_t height = 0;
};

}  // namespace shapes

// A user's header may come before Rivno's, or after it.
CEREAL_REGISTER_TYPE(shapes::Rectangle)

#include "support.hpp"

CEREAL_REGISTER_TYPE(shapes::Square)
CEREAL_REGISTER_POLYMORPHIC_RELATION(shapes::Shape, shapes::Square)

namespace {

std::unique_ptr<shapes::Shape> shape_of(std::int64_t i) {
  std::unique_ptr<shapes::Shape> shape = std::make_unique<shapes::Square>();
  if (i % 2 == 1) {
    auto rectangle = std::make_unique<shapes::Rectangle>();
    rectangle->height = 3;
    shape = std::move(rectangle);
  }
  shape->width = i;
  return shape;
}

TEST(Polymorphic, RegisteredTypesTravelAsResultsAndAsInputs) {
  using Shared = std::shared_ptr<shapes::Shape>;
  rivno::Runtime runtime(MPI_COMM_WORLD, {.threads = 2});
  const std::vector<Shared> all = runtime.transform(
      rivno::Interval{0, 100}, [](std::int64_t i) { return Shared(shape_of(i)); });
  const std::vector<std::int64_t> areas = runtime.transform(all, [](const Shared& shape) {
    support::nap(1e-4);
    return shape->area();
  });
  for (std::int64_t i = 0; i < 100; ++i) {
    EXPECT_EQ(all.at(i)->area(), shape_of(i)->area());
    EXPECT_EQ(areas.at(i), shape_of(i)->area());
  }
  EXPECT_EQ(runtime.from_root([] { return shape_of(5); })->area(), 15);
}

}  // namespace
