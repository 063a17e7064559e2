// What clang and flang see of the plugin: where in their pipelines its passes run.
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>
#include <llvm/TargetParser/Triple.h>

#include "tools/plugin/pass/passes.hpp"

namespace shunt::plugin {
namespace {

using namespace llvm;

using Step = bool (*)(Module&, ModuleAnalysisManager&, Findings&);

// The layouts of abi.hpp are those of the machines that Shunt runs on. Offloaded code is left alone.
bool can_call_shunt(const Module& module) {
  const Triple triple(module.getTargetTriple());
  return (triple.getArch() == Triple::x86_64 || triple.getArch() == Triple::aarch64) && triple.isOSLinux() &&
         module.getDataLayout().getPointerSize() == sizeof(int64_t);
}

bool find_opt_outs(Module& module, ModuleAnalysisManager& /*analyses*/, Findings& /*findings*/) {
  note_opt_outs(module);
  return false;
}

// Steps that run once on a module, though bitcode can pass through several pipelines, as under -flto.
class Stage : public PassInfoMixin<Stage> {
 public:
  Stage(const char* mark, std::vector<Step> steps) : mark_(mark), steps_(std::move(steps)) {}

  static StringRef name() { return "shunt"; }
  static bool isRequired() { return true; }

  PreservedAnalyses run(Module& module, ModuleAnalysisManager& analyses) const {
    if (!can_call_shunt(module) || module.getNamedMetadata(mark_) != nullptr) return PreservedAnalyses::all();
    module.getOrInsertNamedMetadata(mark_);
    // LLVM is built without exceptions.
    try {
      Findings findings;
      for (const Step step : steps_) {
        if (step(module, analyses, findings)) analyses.invalidate(module, PreservedAnalyses::none());
      }
      publish(module, std::move(findings));
    } catch (const std::exception& error) {
      fail(module, error.what());
    } catch (...) {
      fail(module, "an unknown exception");
    }
    return PreservedAnalyses::all();
  }

 private:
  static void fail(Module& module, const char* cause) {
    module.getContext().emitError(Twine("Shunt's plugin failed (") + cause +
                                  "); compile this file with -fno-shunt");
  }

  const char* mark_;
  std::vector<Step> steps_;
};

void register_stages(PassBuilder& builder) {
  builder.registerPipelineEarlySimplificationEPCallback([](ModulePassManager& passes, OptimizationLevel) {
    passes.addPass(Stage("shunt.replaced", {find_opt_outs, replace_loops, replace_matmuls}));
  });
  builder.registerOptimizerLastEPCallback([](ModulePassManager& passes, OptimizationLevel) {
    passes.addPass(Stage("shunt.probed", {defer_calls, add_probes}));
  });
}

}  // namespace
}  // namespace shunt::plugin

extern "C" [[gnu::visibility("default")]] llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "shunt", SHUNT_VERSION, shunt::plugin::register_stages};
}
