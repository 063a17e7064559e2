// As regions.c, with containers and exceptions.
#include <cstdio>
#include <stdexcept>
#include <vector>

extern "C" void cblas_dgemm(int, int, int, int, int, int, double, const double*, int, const double*, int, double,
                            double*, int);

struct Matrix {
  int n;
  std::vector<double> values;
};
using Matrices = std::vector<Matrix>;

static void multiply(const Matrix& a, Matrix& c) {
  cblas_dgemm(102, 111, 111, a.n, a.n, a.n, 1, a.values.data(), a.n, a.values.data(), a.n, 0, c.values.data(), c.n);
}

[[gnu::noinline]] Matrices squares(const Matrices& inputs) {
  Matrices outputs = inputs;
  for (size_t i = 0; i < inputs.size(); i++) multiply(inputs[i], outputs[i]);  // REGION
  return outputs;
}

[[gnu::noinline]] void past_the_end(const Matrices& inputs, Matrices& outputs, size_t count) {
  for (size_t i = 0; i < count; i++) multiply(inputs.at(i), outputs[i]);  // REGION
}

[[gnu::noinline]] void into_temporaries(const Matrices& inputs, Matrices& outputs) {
  for (size_t i = 0; i < inputs.size(); i++) multiply(Matrix(inputs[i]), outputs[i]);
}

static void print(const Matrices& matrices) {
  for (size_t i = matrices.size(); i-- > 0;) std::printf("%.0f\n", matrices[i].values.back());
}

int main() {
  Matrices inputs;
  for (int i = 0; i < 24; i++) inputs.push_back({48, std::vector<double>(48 * 48, i)});
  print(squares(inputs));
  Matrices outputs = inputs;
  try {
    past_the_end(inputs, outputs, inputs.size() + 1);
  } catch (const std::out_of_range&) {
    print(outputs);
  }
  outputs = inputs;
  into_temporaries(inputs, outputs);
  print(outputs);
}
