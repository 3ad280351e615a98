// Stan's operators and functions, against values worked out apart from mote.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "programs.hpp"

namespace mote::testing {
namespace {

using std::log;
using std::numbers::pi;

void expect_values(const std::vector<std::pair<std::string, double>>& cases) {
  std::string text = R"(generated quantities {
    vector[3] v = [1, 2, 4]';
    row_vector[2] r = [3, 5];
    matrix[2, 3] m = [[1, 2, 3], [4, 5, 6]];
    matrix[2, 2] s = [[4, 2], [2, 5]];
    matrix[3, 3] g = [[0, 2, 1], [1, 1, 0], [3, 0, 2]];
    array[3] int k = {3, 1, 2};
  )";
  for (std::size_t i = 0; i < cases.size(); ++i) text += fmt::format("real x{} = {};\n", i, cases[i].first);
  const Result result = run_stan(text + "}", {}, 1);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    EXPECT_NEAR(result.summary(fmt::format("x{}", i)).mean, cases[i].second, 1e-10) << cases[i].first;
  }
}

double normal(double x, double mean, double sd) {
  return -0.5 * std::pow((x - mean) / sd, 2) - log(sd) - log(2 * pi) / 2;
}
double phi(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }
double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

TEST(Library, Operators) {
  expect_values({{"7 / 2", 3},
                 {"-7 / 2", -3},
                 {"7 %/% -2", -3},
                 {"-7 % 3", -1},
                 {"7 / 2.0", 3.5},
                 {"2 ^ -1", 0.5},
                 {"-2 ^ 2", -4},
                 {"2 ^ 3 ^ 2", 512},
                 {"1 + 2 * 3 - 4", 3},
                 {"10 - 3 - 2", 5},
                 {"2 * 7 %/% 2", 6},
                 {"1 < 2 < 2", 1},
                 {"1 || 0 && 0", 1},
                 {"!0 + 1", 2},
                 {"0 ? 1 : 0 ? 2 : 3.5", 3.5},
                 {"1_000 + .5e1", 1005},
                 {"0 && k[k[1] + 1]", 0},
                 {"v' * v", 21},
                 {"(v * r)[3, 2]", 20},
                 {"(m * v)[2]", 38},
                 {"(r * m)[3]", 39},
                 {"(s * m)[2, 1]", 22},
                 {"sum(v .* v ./ 2 - 1)", 7.5},
                 {"(v .^ 2)[3]", 16},
                 {"(s \\ r')[1]", 5. / 16},
                 {"(r / s)[2]", 14. / 16},
                 {"m'[3, 1]", 3}});
}

TEST(Library, OrdersAndFactors) {
  expect_values({{"sort_indices_asc(k)[1]", 2},
                 {"sort_indices_desc(v)[1]", 3},
                 {"rank(v, 3)", 2},
                 {"quantile(v, 0.75)", 3},
                 {"linspaced_int_array(3, 1, 5)[2]", 3},
                 {"one_hot_vector(3, 2)' * v", 2},
                 {"fmin(not_a_number(), 2)", 2},
                 {"inv_Phi(Phi(-1.5))", -1.5},
                 {"asinh(sinh(-2)) + acosh(cosh(3))", 1},
                 {"qr_thin_R(m')[1, 2]", 32 / std::sqrt(14)},
                 {"(qr_thin_Q(m') * qr_thin_R(m'))[3, 2]", 6},
                 {"eigenvalues_sym(s)[1]", (9 - std::sqrt(17)) / 2},
                 {"quad_form(g + g', eigenvectors_sym(g + g'))[1, 3]", 0},
                 {"matrix_power(s, 2)[1, 2]", 18},
                 {"csr_matrix_times_vector(2, 3, v, k, {1, 3, 4}, v)[1]", 6},
                 {"gp_matern32_cov({0.0, 2}, 3, 2)[1, 2]", 9 * (1 + std::sqrt(3)) * std::exp(-std::sqrt(3))},
                 {"gp_periodic_cov({0.0, 1}, 1, 2, 2)[1, 2]", std::exp(-0.5)},
                 {"hmm_marginal(log(s), [[0.5, 0.5], [0, 1]], [0.25, 0.75]')", log(11)}});
}

TEST(Library, Indexing) {
  expect_values({{"v[k][1]", 4},
                 {"v[k[2]]", 1},
                 {"sum(v[2:])", 6},
                 {"sum(v[:2])", 3},
                 {"sum(v[2:2])", 2},
                 {"size(v[9:2])", 0},
                 {"m[2][3]", 6},
                 {"m[:, 2][2]", 5},
                 {"sum(m[, 2])", 7},
                 {"m[{2, 1}, k][1, 1]", 6},
                 {"m[{2, 1}, k][2, 3]", 2},
                 {"m[1:2][2][1]", 4},
                 {"{m, 2 * m}[2, 1, 3]", 6}});
}

TEST(Library, ScalarFunctions) {
  expect_values({{"floor(-1.5) / 4", -0.5},
                 {"ceil(1.2)", 2},
                 {"round(2.5)", 3},
                 {"round(-2.5)", -3},
                 {"trunc(-1.7)", -1},
                 {"to_int(-1.7)", -1},
                 {"cbrt(-8)", -2},
                 {"log10(1000)", 3},
                 {"log2(8)", 3},
                 {"log1m(0.5)", log(0.5)},
                 {"log1m_exp(-1)", log(1 - std::exp(-1))},
                 {"log1m_inv_logit(1)", log(sigmoid(-1))},
                 {"Phi(0.3)", phi(0.3)},
                 {"erfc(2)", std::erfc(2)},
                 {"asin(0.3)", std::asin(0.3)},
                 {"acos(-0.3)", std::acos(-0.3)},
                 {"sinh(1)", std::sinh(1)},
                 {"atanh(0.5)", std::atanh(0.5)},
                 {"tgamma(-0.5)", std::tgamma(-0.5)},
                 {"tgamma(-1.5)", std::tgamma(-1.5)},
                 {"choose(6, 2)", 15},
                 {"lbeta(2, 3)", -log(12)},
                 {"fmod(-7, 3)", -1},
                 {"lmultiply(0, 0)", 0},
                 {"step(0)", 1},
                 {"int_step(0)", 0},
                 {"max(1, 2) / 4", 0},
                 {"max(1, 2.0) / 4", 0.5},
                 {"log_sum_exp(log(2), log(3))", log(5)},
                 {"log_diff_exp(log(5), log(3))", log(2)},
                 {"exp(log_sum_exp(negative_infinity(), negative_infinity()))", 0},
                 {"log_mix(0.25, log(2), log(6))", log(5)},
                 {"is_nan(not_a_number())", 1},
                 {"inv_cloglog(0)", 1 - std::exp(-1)}});
}

TEST(Library, Containers) {
  expect_values({{"rows(m) * 10 + cols(m)", 23},
                 {"rows(r) * 10 + cols(r)", 12},
                 {"size(m)", 6},
                 {"size({v, v})", 2},
                 {"dims(m)[2]", 3},
                 {"prod(v)", 8},
                 {"prod(m)", 720},
                 {"variance(v)", 7. / 3},
                 {"sd(m)", std::sqrt(3.5)},
                 {"max(k) / 2", 1},
                 {"rows_dot_self(m)[2]", 77},
                 {"columns_dot_product(m, m)[1]", 17},
                 {"cumulative_sum(k)[2]", 4},
                 {"sort_desc(v)[1]", 4},
                 {"log_softmax(log(v))[3]", log(4. / 7)},
                 {"rep_matrix(v, 2)[3, 1]", 4},
                 {"rep_matrix(r, 3)[3, 2]", 5},
                 {"rep_array(v, 2, 4)[2, 4, 3]", 4},
                 {"rep_array(7, 3)[2] / 2", 3},
                 {"linspaced_vector(5, 0, 2)[2]", 0.5},
                 {"to_vector(m)[2]", 4},
                 {"to_array_1d({k, k})[2]", 1},
                 {"to_matrix(to_vector(m), 3, 2)[1, 2]", 5},
                 {"sum(head(v, 2))", 3},
                 {"tail(v, 2)[1]", 2},
                 {"segment(k, 2, 2)[2]", 2},
                 {"reverse(v)[1]", 4},
                 {"col(m, 3)[1]", 3},
                 {"sub_col(m, 2, 3, 1)[1]", 6},
                 {"block(g, 2, 2, 2, 2)[2, 2]", 2},
                 {"append_row(v, 9)[4]", 9},
                 {"append_row(m, v')[3, 3]", 4},
                 {"append_col(m, r')[2, 4]", 5},
                 {"append_array(k, {8})[4]", 8}});
}

TEST(Library, LinearAlgebra) {
  expect_values({{"sum(diag_matrix(v))", 7},
                 {"trace(s)", 9},
                 {"add_diag(s, 1)[2, 2]", 6},
                 {"diag_pre_multiply(r, m)[2, 1]", 20},
                 {"diag_post_multiply(m, v)[2, 3]", 24},
                 {"quad_form_diag(s, r)[1, 2]", 30},
                 {"quad_form(s, r')", 221},
                 {"crossprod(m)[1, 3]", 27},
                 {"multiply_lower_tri_self_transpose(s)[1, 2]", 8},
                 {"cholesky_decompose(s)[2, 2]", 2},
                 {"mdivide_left_tri_low(s, r')[2]", 0.7},
                 {"inverse_spd(s)[1, 2]", -0.125},
                 {"log_determinant_spd(s)", log(16)},
                 {"determinant(g)", -7},
                 {"inverse(g)[1, 2]", 4. / 7},
                 {"sum(abs(inverse(g) * g - identity_matrix(3)))", 0},
                 {"determinant([[1, 2], [2, 4]])", 0},
                 {"gp_exp_quad_cov({1.0, 3.0}, 2, 4)[1, 2]", 4 * std::exp(-0.125)},
                 {"gp_exp_quad_cov({v, 2 * v}, 1, 1)[2, 1]", std::exp(-10.5)}});
}

TEST(Library, Densities) {
  // The quadratic form of (3, 5) in the inverse of s is 85 / 16.
  const double pair = -log(2 * pi) - log(4) - 85. / 32;
  const double log_gamma = log(pi) / 2 + std::lgamma(2.5) + std::lgamma(2);
  expect_values({
      {"normal_lpdf(v | 1, 2)", normal(1, 1, 2) + normal(2, 1, 2) + normal(4, 1, 2)},
      {"normal_lupdf(1 | r, {2, 3})", normal(1, 3, 2) + normal(1, 5, 3)},
      {"std_normal_lpdf(1 |)", normal(1, 0, 1)},
      {"normal_cdf(r | 4, 1)", phi(-1) * phi(1)},
      {"exponential_lccdf(2 | 3)", -6},
      {"gamma_lpdf(2 | 3, 4)", log(64 * 4 / 2) - 8},
      {"scaled_inv_chi_square_lpdf(2 | 2, 3)", log(9. / 4) - 4.5},
      {"rayleigh_lpdf(1 | 2)", log(0.25) - 0.125},
      {"skew_normal_lpdf(1 | 0, 2, 3)", log(2) + normal(1, 0, 2) + log(phi(1.5))},
      {"neg_binomial_lpmf(1 | 2, 3)", log(2 * 0.75 * 0.75 * 0.25)},
      {"poisson_log_lpmf(2 | log(3))", log(4.5) - 3},
      {"categorical_lpmf(k[1:2] | v / 7)", log(4. / 49)},
      {"bernoulli_logit_glm_lpmf({1, 0} | m, -20, v)", log(sigmoid(-3) * sigmoid(-18))},
      {"multinomial_lpmf({1, 0, 2} | v / 7)", log(3. * 16 / 343)},
      {"dirichlet_lpdf(v / 7 | [2, 1, 1])", log(6. / 7)},
      {"ordered_logistic_lpmf(k | [0, 1, 2], [0, 1]')", log(sigmoid(-1) * sigmoid(-1) * (sigmoid(2) - sigmoid(1)))},
      {"multi_normal_lpdf(r | [0, 0], s)", pair},
      {"multi_normal_prec_lpdf(r | [0, 0], inverse(s))", pair},
      {"multi_normal_cholesky_lpdf({r, -r} | [0, 0], cholesky_decompose(s))", 2 * pair},
      // The correlation of two is a stretched Beta(eta, eta), and those of three fill a volume of pi^2 / 2.
      {"lkj_corr_lpdf([[1, 0.5], [0.5, 1]] | 2)", log(0.75 * 0.75)},
      {"lkj_corr_lpdf(identity_matrix(3) | 1)", log(2 / (pi * pi))},
      {"lkj_corr_cholesky_lpdf([[1, 0, 0], [0.6, 0.8, 0], [0, 0, 1]] | 1)", log(0.8 * 2 / (pi * pi))},
      {"wishart_lpdf(s | 5, 2 * identity_matrix(2))", log(16) - 2.25 - 5 * log(2) - 2.5 * log(4) - log_gamma},
      {"inv_wishart_lpdf(s | 5, 2 * identity_matrix(2))",
       2.5 * log(4) - 4 * log(16) - 9. / 16 - 5 * log(2) - log_gamma},
  });
}

}  // namespace
}  // namespace mote::testing
