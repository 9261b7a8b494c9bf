write_c_check = executable('write_c_check', 'write_c_check.cpp', dependencies: dimguard_precompiled_dep,
  override_options: unoptimized)
test('formulas_as_c', find_program('sh'), suite: 'compiler', args: ['-ec',
  '"$1" >"$3.c"; "$2" -x c -std=c99 -pedantic -Wall -Wextra -Werror -ftrapv "$3.c" -o "$3"; "$3"',
  'sh', write_c_check, compiler, meson.current_build_dir() / 'c_check'])

# The precompiled library has exceptions, so the second program is a mixed one.
foreach name, dependency : {'without_exceptions': dimguard_dep, 'mixed_exceptions': dimguard_precompiled_dep}
  test(name, executable(name, 'without_exceptions.cpp', dependencies: dependency,
    override_options: unoptimized + ['cpp_eh=none', 'cpp_rtti=false']), suite: 'slow')
endforeach
