// The table of the Stan distributions that are one of mote's. Each also gives its _lpdf, _cdf, _rng and the like.
#include <array>

#include "frontend/stan/library.hpp"

namespace mote::frontend::stan {
namespace {

using enum Family::Support;

constexpr std::string_view located = "reals mu, reals sigma";
constexpr std::string_view two_shapes = "reals alpha, reals beta";

// Stan accepts any log rate, so one is capped where its exponential would overflow.
constexpr auto table = std::to_array<Family>({
    {"normal", "reals", located, "Normal(mu, sigma)", real_line},
    {"std_normal", "reals", "", "Normal(0.0, 1.0)", real_line},
    {"cauchy", "reals", located, "Cauchy(mu, sigma)", real_line},
    {"student_t", "reals", "reals nu, reals mu, reals sigma", "StudentT(nu, mu, sigma)", real_line},
    {"double_exponential", "reals", located, "Laplace(mu, sigma)", real_line},
    {"logistic", "reals", located, "Logistic(mu, sigma)", real_line},
    {"gumbel", "reals", "reals mu, reals beta", "Gumbel(mu, beta)", real_line},
    {"skew_normal", "reals", "reals xi, reals omega, reals alpha", "SkewNormal(xi, omega, alpha)", real_line},
    {"exp_mod_normal", "reals", "reals mu, reals sigma, reals lambda", "ExGaussian(mu, sigma, lambda)", real_line},
    {"lognormal", "reals", located, "LogNormal(mu, sigma)", positive},
    {"exponential", "reals", "reals beta", "Exponential(beta)", positive},
    {"gamma", "reals", two_shapes, "Gamma(alpha, beta)", positive},
    {"inv_gamma", "reals", two_shapes, "InverseGamma(alpha, beta)", positive},
    {"chi_square", "reals", "reals nu", "ChiSquared(nu)", positive},
    {"inv_chi_square", "reals", "reals nu", "InverseGamma(nu / 2.0, 0.5)", positive},
    {"scaled_inv_chi_square", "reals", "reals nu, reals s", "InverseGamma(nu / 2.0, nu * s ^ 2 / 2.0)", positive},
    {"weibull", "reals", "reals alpha, reals sigma", "Weibull(alpha, sigma)", positive},
    {"frechet", "reals", "reals alpha, reals sigma", "Frechet(alpha, sigma)", positive},
    {"loglogistic", "reals", two_shapes, "LogLogistic(beta, alpha)", positive},
    {"rayleigh", "reals", "reals sigma", "Weibull(2.0, sqrt(2.0) * sigma)", positive},
    {"pareto", "reals", "reals y_min, reals alpha", "Pareto(y_min, alpha)", arguments},
    {"pareto_type_2", "reals", "reals mu, reals lambda, reals alpha", "Affine(Pareto(1.0, alpha), mu - lambda, lambda)",
     arguments},
    {"uniform", "reals", two_shapes, "Uniform(alpha, beta)", arguments},
    {"beta", "reals", two_shapes, "Beta(alpha, beta)", unit},
    {"beta_proportion", "reals", "reals mu, reals kappa", "Beta(mu * kappa, (1.0 - mu) * kappa)", unit},
    {"von_mises", "reals", "reals mu, reals kappa", "VonMises(mu, kappa)"},
    {"normal_id_glm", "reals", "matrix|row_vector x, reals alpha, vector beta, reals sigma",
     "Normal(alpha + x @ beta, sigma)"},

    {"bernoulli", "ints", "reals theta", "Bernoulli(theta)"},
    {"bernoulli_logit", "ints", "reals alpha", "BernoulliLogit(alpha)"},
    {"bernoulli_logit_glm", "ints", "matrix|row_vector x, reals alpha, vector beta",
     "BernoulliLogit(alpha + x @ beta)"},
    {"binomial", "ints", "ints N, reals theta", "Binomial(N, theta)"},
    {"binomial_logit", "ints", "ints N, reals alpha", "BinomialLogit(N, alpha)"},
    {"binomial_logit_glm", "ints", "ints N, matrix|row_vector x, reals alpha, vector beta",
     "BinomialLogit(N, alpha + x @ beta)"},
    {"beta_binomial", "ints", "ints N, reals alpha, reals beta", "BetaBinomial(N, alpha, beta)"},
    {"poisson", "ints", "reals lambda", "Poisson(lambda)"},
    {"poisson_log", "ints", "reals alpha", "Poisson(exp(min(alpha, 700.0)))"},
    {"poisson_log_glm", "ints", "matrix|row_vector x, reals alpha, vector beta",
     "Poisson(exp(min(alpha + x @ beta, 700.0)))"},
    {"neg_binomial", "ints", two_shapes, "NegativeBinomial(alpha / beta, alpha)"},
    {"neg_binomial_2", "ints", "reals mu, reals phi", "NegativeBinomial(mu, phi)"},
    {"neg_binomial_2_log", "ints", "reals eta, reals phi", "NegativeBinomial(exp(min(eta, 700.0)), phi)"},
    {"neg_binomial_2_log_glm", "ints", "matrix|row_vector x, reals alpha, vector beta, reals phi",
     "NegativeBinomial(exp(min(alpha + x @ beta, 700.0)), phi)"},
    {"discrete_range", "ints", "ints l, ints u", "DiscreteUniform(l, u)"},
    {"categorical", "ints", "vector theta", "Categorical(theta)", other, 1},
    {"categorical_logit", "ints", "vector beta", "CategoricalLogit(beta)", other, 1},

    {"categorical_logit_glm", "ints", "matrix x, vector alpha, matrix beta",
     "CategoricalLogit(plus_row(x @ beta, alpha))", other, 1},
    {"ordered_logistic", "ints", "reals eta, vectors c", "OrderedLogistic(eta, c)", other, 1},
    {"ordered_logistic_glm", "ints", "matrix|row_vector x, vector beta, vector c", "OrderedLogistic(x @ beta, c)",
     other, 1},
    {"ordered_probit", "ints", "reals eta, vectors c", "OrderedProbit(eta, c)", other, 1},
    {"multinomial", "int[]", "vector theta", "Multinomial(sum(y), theta)"},
    {"multinomial_logit", "int[]", "vector beta", "Multinomial(sum(y), softmax(beta))"},

    {"multi_normal", "vectors", "vectors mu, matrix Sigma", "MvNormal(mu, Sigma)", other, 0, "vector"},
    {"multi_normal_cholesky", "vectors", "vectors mu, matrix L", "MvNormalCholesky(mu, L)", other, 0, "vector"},
    {"multi_normal_prec", "vectors", "vectors mu, matrix Omega", "MvNormal(mu, invert_factored(cholesky(Omega)))",
     other, 0, "vector"},
    {"multi_student_t", "vectors", "real nu, vectors mu, matrix Sigma", "MvStudentT(mu, Sigma, nu)", other, 0,
     "vector"},
    {"dirichlet", "vectors", "vectors alpha", "Dirichlet(alpha)", other, 0, "simplex"},
    {"lkj_corr", "matrix", "real eta", "LKJ(len(y), eta)", other, 0, "corr_matrix"},
    {"lkj_corr_cholesky", "matrix", "real eta", "LKJCholesky(len(y), eta)", other, 0, "cholesky_factor_corr"},
    {"wishart", "matrix", "real nu, matrix Sigma", "Wishart(nu, Sigma)", other, 0, "cov_matrix"},
    {"inv_wishart", "matrix", "real nu, matrix Sigma", "InverseWishart(nu, Sigma)", other, 0, "cov_matrix"},
});

}  // namespace

std::span<const Family> families() { return table; }

}  // namespace mote::frontend::stan
