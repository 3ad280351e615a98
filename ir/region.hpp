// A function that a Builder made, seen as the nest of branches and loops that it is.
//
// The view holds as long as no pass changes the function's blocks. In a flattened function every branch is
// a guard: it tests `mote.any(p)`, its `otherwise` is empty, and its results matter only where `p` holds.
#pragma once

#include <string_view>
#include <variant>
#include <vector>

namespace llvm {
class Function;
class Instruction;
class PHINode;
class Value;
}  // namespace llvm

namespace mote::ir {

// The metadata by which a Builder marks its loops.
namespace marks {
inline constexpr std::string_view enters_loop = "mote.loop";
inline constexpr std::string_view tests_loop = "mote.test";
inline constexpr std::string_view counts = "mote.counter";
}  // namespace marks

struct Branch;
struct Loop;
// Phis and terminators are not listed as instructions.
using Node = std::variant<llvm::Instruction*, Branch, Loop>;
using Region = std::vector<Node>;

struct Branch {
  struct Merged {
    llvm::PHINode* phi;
    llvm::Value* then;
    llvm::Value* otherwise;
  };
  llvm::Value* condition = nullptr;
  Region then;
  Region otherwise;
  std::vector<Merged> merged;
};

// Runs `test`, and then `body` if `condition` holds. What `test` and the phis hold is visible after the loop.
struct Loop {
  struct Carried {
    llvm::PHINode* phi;
    llvm::Value* initial;
    llvm::Value* next;
    // It rises by one in every iteration and lane, whatever the predicates.
    bool counter;
  };
  std::vector<Carried> carried;
  Region test;
  llvm::Value* condition = nullptr;
  Region body;
};

Region region_of(llvm::Function& function);

// mem2reg.
void promote_cells(llvm::Function& function);

}  // namespace mote::ir
