catalogue = executable('matrix_catalogue', 'catalogue/main.cpp', 'catalogue/leaks.cpp', 'catalogue/families.cpp',
  cpp_args: '-DDIMGUARD_CHECK_TRACED_TYPES', dependencies: dimguard_precompiled_dep, override_options: unoptimized)
test('matrix_catalogue', python, args: [files('check_catalogue.py'), catalogue], suite: 'slow', timeout: 900)
test('matrix_spellings', catalogue, args: '--spellings', suite: 'slow', timeout: 900)
