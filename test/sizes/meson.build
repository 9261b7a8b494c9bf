test('own_ir_without_exceptions', executable('own_ir_without_exceptions', root / 'docs/examples/own_ir.cpp',
  dependencies: dimguard_dep, override_options: unoptimized + ['cpp_eh=none', 'cpp_rtti=false']), suite: 'slow')
