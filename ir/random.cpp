#include "ir/random.hpp"

#include "ir/math/coefficients.hpp"
#include "ir/math/special.hpp"

namespace mote::ir {
namespace {

constexpr std::int64_t low_half = 0xffffffff;

// The word's top bits as the fraction of a number between `base`, a power of two, and twice that.
Real with_fraction(Int word, Real base, int last_bit = 0) {
  const Int fraction = shift_right(word, (word.type() == Machine::i64 ? 64 : 32) - format_of(base).fraction_bits);
  const Int exponent = bits_of(base) | last_bit;
  return from_bits(resize(fraction, exponent.type()) | exponent);
}

// An odd last bit centres the grid on the middle of its range, and keeps it off the middle and the ends.
Real centred(Int word, double width) { return with_fraction(word, word.builder().real(width), 1) - 1.5 * width; }

Real uniform_from(Int word, Machine type) {
  const Real one = word.builder().real(1, type);
  return with_fraction(word, one) - (1 - format_of(one).epsilon / 2);
}

// A float's fraction alone would cut the tail at 16.6, so there the top 31 bits are rounded instead.
Real log_uniform_from(Int word) {
  if (word.builder().real_type() == Machine::f64) return log_in_range(uniform_from(word, Machine::f64));
  const Real top = to_real(resize(shift_right(word, 33), Machine::i32));
  return log_in_range(at_most(fma(top, 0x1p-31, 0x1p-32), 1 - 0x1p-24));
}

// Takes its sign from the word's last bit, which no fraction uses.
Real signed_by(Real x, Int word) {
  const Int bits = bits_of(x);
  return from_bits(bits ^ (resize(word, bits.type()) << (x.single() ? 31 : 63)));
}

}  // namespace

std::array<Int, 2> philox(Int key, Int counter_low, Int counter_high) {
  Builder& builder = (counter_low.emitted() ? counter_low : key).builder();
  // Four words of the counter and two of the key. Only the low half of each counts: a product reads no more, so
  // vectors need no masks between rounds.
  std::vector<Cell> cells;
  for (const Int pair : {counter_low, counter_high, key}) {
    for (const Int half : {builder.integer(pair), shift_right(builder.integer(pair), 32)}) {
      cells.emplace_back(builder, Machine::i64).store(half);
    }
  }
  const auto word = [&](int i) { return Int(cells[i].load()); };
  const auto round = [&] {
    const Int a = (word(0) & low_half) * 0xd2511f53;
    const Int b = (word(2) & low_half) * 0xcd9e8d57;
    const std::array next{shift_right(b, 32) ^ (word(1) ^ word(4)),
                          b,
                          shift_right(a, 32) ^ (word(3) ^ word(5)),
                          a,
                          word(4) + 0x9e3779b9,
                          word(5) + 0xbb67ae85};
    for (std::size_t i = 0; i < cells.size(); ++i) cells[i].store(next[i]);
  };
  // Ten rounds in a row would run a little faster, but take LLVM 6 ms more to compile.
  builder.for_range(0, 5, [&](Int) {
    round();
    round();
  });
  return {(word(0) & low_half) | (word(1) << 32), (word(2) & low_half) | (word(3) << 32)};
}

Random::Random(Int seed, Int particle, Int stream) : Random(philox(seed, particle, stream)) {}

Random::Random(const std::array<Int, 2>& state)
    : first_(state[0].builder(), Machine::i64),
      second_(builder(), Machine::i64),
      spare_(builder(), builder().real_type()),
      has_spare_(builder(), Machine::i1),
      depth_(builder().depth()) {
  start(state);
}

void Random::restart(Int seed, Int particle, Int stream) { start(philox(builder().integer(seed), particle, stream)); }

void Random::start(const std::array<Int, 2>& state) {
  first_.store(state[0]);
  second_.store(state[1]);
  spare_.store(builder().real(0));
  has_spare_.store(builder().boolean(false));
}

void Random::update(const Cell& cell, Value value) {
  const Bool on = builder().predicate(depth_);
  cell.store(on.constant() == true ? value : select(on, value, cell.load()));
}

Int Random::bits() {
  const Int first(first_.load());
  const Int second(second_.load());
  const Int mixed = first ^ second;
  update(first_, rotate_left(first, 49) ^ mixed ^ (mixed << 21));
  update(second_, rotate_left(mixed, 28));
  return rotate_left(first + second, 17) + first;
}

Real Random::uniform(Machine type) { return uniform_from(bits(), type); }

Real Random::symmetric() { return centred(bits(), 2); }

Real Random::exponential() { return -log_uniform_from(bits()); }

Real Random::cosine() {
  const Real t = centred(bits(), 1);
  return t * fits::half_turn_sin(t * t);
}

// Box and Muller (1958), with half a turn for the angle and a sign for the radius. The flag changes outside the
// branch, so in straight-line code it is a constant and the branch folds away.
Real Random::normal() {
  const Bool fresh = !Bool(has_spare_.load());
  const Var<Real> result(Real(spare_.load()));
  builder().when(fresh, [&] {
    const Int word = bits();
    const Int angle = builder().real_type() == Machine::f32 ? resize(word, Machine::i32) : bits();
    const Real radius = signed_by(sqrt(-2 * log_uniform_from(word)), angle);
    const Real t = centred(angle, 1);
    const Real z = t * t;
    result.set(radius * (t * fits::half_turn_sin(z)));
    update(spare_, radius * fits::half_turn_cos(z));
  });
  update(has_spare_, fresh);
  return *result;
}

}  // namespace mote::ir
