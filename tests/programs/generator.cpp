#include "programs/generator.hpp"

#include <fmt/format.h>

#include <random>
#include <vector>

namespace mote::testing {
namespace {

// Reals are x, y and z, ints are j and k, arrays of three reals are a, b and c, p is a pair and f a function.
// Templates name what fills their holes: R a real, I an int, N an index, C a condition, A an array, and the
// lower-case r, i and v a variable of the first, second and fifth kind.
const std::vector<std::string> real_leaves{"$r", "$r", "$r", "0.5", "1.25", "2", "$i", "fst(p)"};
const std::vector<std::string> reals{"($R + $R)",
                                     "($R - $R)",
                                     "($R * 0.5)",
                                     "abs($R)",
                                     "min($R, $R)",
                                     "max($R, $R)",
                                     "(-$R)",
                                     "$v[$N]",
                                     "$A[$N]",
                                     "sum($A)",
                                     "(if $C then $R else $R)",
                                     "f($R)",
                                     "first_above($A, $R)",
                                     "clamp(dot($A, $A), -4, 4)",
                                     "sum($v[$N:3])"};
const std::vector<std::string> integer_leaves{"$i", "$i", "0", "1", "2", "snd(p)"};
const std::vector<std::string> integers{
    "($I + $I)",  "($I - $I)", "($I * $I % 7)", "($I // 2)", "(if $C then $I else $I)", "floor(clamp($R, -5, 5))",
    "max($I, $I)"};
const std::vector<std::string> index_leaves{"0", "1", "2", "($i % 3)"};
const std::vector<std::string> condition_leaves{"$r > 0", "$r < $r", "$i == 1", "$i <= $i"};
const std::vector<std::string> conditions{"$R < $R",    "$I != $I", "($C and $C)",
                                          "($C or $C)", "(not $C)", "-1 < $R <= 1"};
const std::vector<std::string> array_leaves{"$v"};
const std::vector<std::string> arrays{"($A + $A)",    "($A * 0.5)",       "($A - $R)",
                                      "[$R, $R, $R]", "$v[[$N, $N, $N]]", "(if $C then $A else $A)",
                                      "sort($A)",     "cumsum($A)",       "bumped($A, $N)"};
const std::vector<std::string> assignments{"$r = $R",
                                           "$r = $R",
                                           "$r += $R",
                                           "$i = $I % 5",
                                           "$v = $A",
                                           "$v = $v",
                                           "$v[$N] = $R",
                                           "$v[$N] += $R",
                                           "$v[0:2] = $v[1:3]",
                                           "(a, b) = (b, a)",
                                           "($r, $i) = p",
                                           "p = ($R, $I % 5)",
                                           "f = fun t -> t - $r",
                                           "f = fun t -> $v[1] - t"};
const std::vector<std::string> weights{"factor(-abs($R) * 0.125)", "condition($C or $C or $C)",
                                       "factor(-abs($v[$i % 4]))", "factor(log_density(Normal($R, 2), 0.5))"};
const std::vector<std::string> draws{"Normal($R, 1)", "Uniform(-1, 1)", "Bernoulli(0.5)", "DiscreteUniform(0, 3)"};

constexpr std::string_view prelude = R"(def first_above(values, limit)
  for n in range(3) do
    if values[n] > limit then return values[n]
  if limit > 0 then return 0
  return limit
def bumped(values, n)
  values[n] += 1
  return values
model
  d0 ~ Normal(0, 1); record d0
  d1 ~ DiscreteUniform(0, 3); record d1
  x = d0; y = 1; z = 0.25; j = d1; k = 2
  a = [d0, 1, 2]; b = a; c: real[3]
  p = (0.5, 1)
  f = fun t -> t
)";

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : random_(seed) {}

  std::string run() {
    text_ = prelude;
    block(1, 7);
    return text_ + "  return x, y, z, j, k, a, b, c, p, applied = f(1)\n";
  }

 private:
  std::size_t below(std::size_t count) { return random_() % count; }
  const std::string& one_of(const std::vector<std::string>& choices) { return choices[below(choices.size())]; }

  std::string hole(char kind, int depth) {
    const auto either = [&](const auto& leaves, const auto& nodes) {
      return fill(one_of(depth <= 0 || below(3) == 0 ? leaves : nodes), depth - 1);
    };
    switch (kind) {
      case 'R': return either(real_leaves, reals);
      case 'I': return either(integer_leaves, integers);
      case 'C': return either(condition_leaves, conditions);
      case 'A': return either(array_leaves, arrays);
      case 'N': return fill(one_of(index_leaves), 0);
      case 'r': return {"xyz"[below(3)]};
      case 'i': return {"jk"[below(2)]};
      default: return {"abc"[below(3)]};
    }
  }

  std::string fill(std::string_view pattern, int depth = 2) {
    std::string text;
    for (std::size_t i = 0; i < pattern.size(); ++i)
      text += pattern[i] == '$' ? hole(pattern[++i], depth) : std::string{pattern[i]};
    return text;
  }

  void line(int level, const std::string& text) { text_ += fmt::format("{:{}}{}\n", "", 2 * level, text); }

  void block(int level, std::size_t statements) {
    for (std::size_t i = 0; i < statements; ++i) statement(level);
  }

  void statement(int level) {
    const int number = ++names_;
    const std::size_t kind = below(level > 3 ? 7 : 11);
    if (kind < 5) return line(level, fill(one_of(assignments)));
    if (kind == 5) return line(level, fill(one_of(weights)));
    if (kind == 6) {
      const std::size_t law = below(draws.size());
      return line(level,
                  fill(fmt::format("d{0} ~ {1}; record d{0}; {2} = d{0}", number, draws[law], law < 2 ? "$r" : "$i")));
    }
    if (kind < 9) {
      line(level, fill("if $C then"));
      block(level + 1, 1 + below(3));
      if (kind == 7) return;
      line(level, "else");
    } else if (kind == 9) {
      line(level, fill(fmt::format("for n{} in range({}) do", number, one_of({"2", "$I % 4", "$N, 3"}))));
      line(level + 1, fill(fmt::format("$i = n{}", number)));
    } else {
      line(level, fmt::format("n{} = 0", number));
      line(level, fill(fmt::format("while n{} < 3 and $C do", number)));
      line(level + 1, fmt::format("n{} += 1", number));
    }
    block(level + 1, 1 + below(3));
  }

  std::mt19937_64 random_;
  std::string text_;
  int names_ = 1;
};

}  // namespace

std::string random_program(std::uint64_t seed) { return Generator(seed).run(); }

}  // namespace mote::testing
