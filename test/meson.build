# One doctest program per folder: test/NAME/*_test.cpp become BUILD/test/NAME_test.
test_sources = run_command('sh', '-c', 'ls */*_test.cpp', check: false).stdout().split()
suites = {}
foreach source : test_sources
  suites += {fs.parent(source): suites.get(fs.parent(source), []) + [source]}
endforeach

test_dep = declare_dependency(
  dependencies: dimguard_precompiled_dep,
  include_directories: '.',
  compile_args: '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS',
  link_with: static_library('test_main', 'main.cpp'))

# Tests run from the project's root, so they name fixtures as test/fixtures/NAME.
foreach name, sources : suites
  test(name, executable(name + '_test', sources, dependencies: test_dep, override_options: 'optimization=0'),
    workdir: meson.project_source_root(), timeout: 300)
endforeach
