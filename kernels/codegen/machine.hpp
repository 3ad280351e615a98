// LLVM's code generators for the host and for NVIDIA GPUs.
#pragma once

#include <memory>
#include <string>

#include "kernels/codegen/pipeline.hpp"

namespace llvm {
class TargetMachine;
}

namespace mote::kernels::codegen {

enum class Effort : std::uint8_t { quick, full };

class Machine {
 public:
  // The host's processor unless one is named.
  static Machine cpu(const std::string& processor);
  static Machine gpu();
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine();

  [[nodiscard]] bool is_gpu() const;
  [[nodiscard]] bool is_x86() const;
  [[nodiscard]] int vector_bits() const;

  // Gives the module this machine's data layout.
  void adopt(llvm::Module& module) const;
  [[nodiscard]] std::string emit(llvm::Module& module, Format format, Effort effort) const;

 private:
  Machine(const std::string& triple, const std::string& processor, const std::string& features);

  std::unique_ptr<llvm::TargetMachine> machine_;
};

}  // namespace mote::kernels::codegen
