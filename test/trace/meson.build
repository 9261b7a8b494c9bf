# Writes the models that test/peer/check_traced_operations.py runs.
executable('traced_operations', 'operations/main.cpp', 'operations/arithmetic.cpp', 'operations/arrangement.cpp',
  'operations/control_flow.cpp', 'operations/layers.cpp',
  cpp_args: '-DDIMGUARD_CHECK_TRACED_TYPES', dependencies: dimguard_precompiled_dep, override_options: unoptimized)

# The line of the teaching example that must not compile.
test('example_rms_norm_refused', python, suite: 'compiler', timeout: 600,
  args: files('../compile_fail/run.py', '../../docs/examples/rms_norm.cpp'))
