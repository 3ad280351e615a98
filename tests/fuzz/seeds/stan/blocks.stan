functions {
  real shifted_lpdf(real y, real mu) { return normal_lpdf(y - 1 | mu, 2); }
  vector twice(vector v) { return 2 * v; }
}
data {
  int<lower=0> N;
  array[N] int<lower=0, upper=1> y;
  matrix[N, 2] X;
}
transformed data {
  real scale = sd(X[:, 1]);
  array[2] int ends = {1, N};
}
parameters {
  vector<offset=1, multiplier=2>[2] beta;
  real<lower=0> sigma;
  simplex[3] p;
  ordered[2] cuts;
}
transformed parameters {
  vector[N] eta = X * twice(beta);
}
model {
  /* priors */
  beta ~ normal(0, scale);
  sigma ~ cauchy(0, 1) T[0, ];
  cuts[1] ~ shifted(0);
  for (n in 1:N) {
    if (y[n] == 1 && !(sigma < 0)) target += bernoulli_logit_lupmf(y[n] | eta[n]);
    else target += n > 2 ? log1m(p[1]) : -[1, 2] * [3, 4]' + 2 ^ 2;
  }
}
generated quantities {
  int k = 0;
  while (k < 3) { k += 1; if (k % 2 == 0) break; }
  real again = normal_rng(beta[1], sigma); // a replica
  print("k = ", k);
}
