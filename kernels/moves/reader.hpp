// A Move as a kernel under construction reads it.
#pragma once

#include <algorithm>

#include "ir/memory.hpp"
#include "kernels/moves/move.hpp"

namespace mote::kernels {

class MoveReader {
 public:
  explicit MoveReader(ir::Builder& builder) : builder_(builder) {}

  [[nodiscard]] ir::Real operator[](double Move::* field) const { return ir::Real(read(field, ir::Machine::f64)); }
  template <std::integral T>
  [[nodiscard]] ir::Int operator[](T Move::* field) const {
    return ir::Int(read(field, ir::Machine::i64));
  }
  template <class T>
  [[nodiscard]] ir::Value operator[](T* Move::* field) const {
    return read(field, ir::Machine::pointer);
  }
  template <class T>
  [[nodiscard]] ir::Bool has(T* Move::* field) const {
    return ir::Int(read(field, ir::Machine::i64)) != 0;
  }

  [[nodiscard]] ir::Int place() const { return (*this)[&Move::first] + ir::particle(builder_); }
  [[nodiscard]] ir::Int number() const { return place() + (*this)[&Move::shift]; }

  // The particle's first `size` coordinates, which are NaN if it is yet to be drawn.
  [[nodiscard]] ir::Buffer read_coordinates(std::int64_t size) const {
    const ir::Buffer coordinates(builder_, ir::Machine::f64, std::max<std::int64_t>(size, 1));
    const auto fill = [&](const std::function<ir::Value(ir::Int)>& value) {
      builder_.for_range(0, size, [&](ir::Int i) { coordinates.set(i, value(i)); });
    };
    const auto read_at = [&](ir::Int source) {
      fill(
          [&](ir::Int i) { return load((*this)[&Move::from], ir::Machine::f64, i * (*this)[&Move::stride] + source); });
    };
    builder_.branch(
        has(&Move::from),
        [&] {
          builder_.branch(
              has(&Move::ancestors),
              [&] { read_at(ir::Int(load((*this)[&Move::ancestors], ir::Machine::i64, place()))); },
              [&] { read_at(place()); });
        },
        [&] { fill([&](ir::Int) { return builder_.real(ir::not_a_number, ir::Machine::f64); }); });
    return coordinates;
  }

  void write_rows(double* Move::* rows, ir::Value handle, std::int64_t size) const {
    builder_.for_range(0, size, [&](ir::Int i) { write(rows, i, ir::Real(get(handle, ir::Machine::f64, i))); });
  }
  void mark(Mark mark, ir::Real value) const { write(&Move::marks, static_cast<int>(mark), value); }

 private:
  void write(double* Move::* rows, ir::Int row, ir::Real value) const {
    store((*this)[rows], row * (*this)[&Move::stride] + place(), builder_.real(value, ir::Machine::f64));
  }

  template <class T>
  [[nodiscard]] ir::Value read(T Move::* field, ir::Machine type) const {
    const Move sample;
    const auto offset = std::bit_cast<std::uintptr_t>(&(sample.*field)) - std::bit_cast<std::uintptr_t>(&sample);
    return argument(builder_, first_move_word + static_cast<int>(offset / sizeof(Word)), type);
  }

  ir::Builder& builder_;
};

}  // namespace mote::kernels
