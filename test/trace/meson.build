# Writes the models that test/peer/check_traced_operations.py runs.
executable('traced_operations', 'operations/main.cpp', 'operations/arithmetic.cpp', 'operations/arrangement.cpp',
  'operations/control_flow.cpp', 'operations/layers.cpp',
  dependencies: dimguard_precompiled_dep, override_options: unoptimized)
