google_benchmark = dependency('benchmark', include_type: 'system')

if onnxruntime.found()
  benchmark('evaluator', executable('evaluator_bench', 'evaluator.cpp', dependencies: [dimguard_precompiled_dep, google_benchmark]),
    timeout: 300)
endif
