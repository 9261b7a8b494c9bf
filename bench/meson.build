google_benchmark = dependency('benchmark', include_type: 'system')

if onnxruntime.found()
  benchmark('evaluator', executable('evaluator_bench', 'evaluator.cpp', dependencies: [dimguard_precompiled_dep, google_benchmark]),
    timeout: 300)
endif

benchmark('scaling', executable('scaling', 'scaling.cpp', dependencies: [dimguard_precompiled_dep, google_benchmark]),
  timeout: 1200)
executable('policy_cost', 'policy_cost.cpp', dependencies: dimguard_precompiled_dep)
executable('write_graphs', 'write_graphs.cpp', dependencies: dimguard_precompiled_dep)
benchmark('prover', executable('prover', 'prover.cpp', dependencies: [dimguard_precompiled_dep, google_benchmark]),
  workdir: meson.project_source_root())
