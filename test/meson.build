# Tests run from the project's root, so they name fixtures as test/fixtures/NAME. The suites:
#   unit      doctest programs
#   examples  those of docs/examples
#   compiler  what must and must not compile, and the structure of the tree
#   slow      whatever compiles all the headers' bodies again, as the installed copies' consumers do
root = meson.project_source_root()
python = find_program('python3')
compiler = meson.get_compiler('cpp').cmd_array()[-1]
unoptimized = ['optimization=0']

test_dep = declare_dependency(
  dependencies: dimguard_precompiled_dep,
  include_directories: '.',
  compile_args: '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS',
  link_with: static_library('test_main', 'main.cpp', override_options: unoptimized))

# One doctest program per folder: test/NAME/*_test.cpp become BUILD/test/NAME_test. They are compiled files_per_unit
# at a time, so the helpers of one folder's files need different names.
folders = {}
foreach source : run_command('sh', '-c', 'LC_ALL=C ls */*_test.cpp', check: true).stdout().split()
  folders += {fs.parent(source): folders.get(fs.parent(source), []) + [source]}
endforeach
per_unit = get_option('files_per_unit')
grouped = per_unit == 1 ? [] : ['unity=on', 'unity_size=@0@'.format(per_unit)]
foreach name, sources : folders
  test(name, executable(name + '_test', sources, dependencies: test_dep, override_options: unoptimized + grouped),
    suite: 'unit', workdir: root, timeout: 900)
endforeach

foreach script : run_command('sh', '-c', 'LC_ALL=C ls */meson.build', check: true).stdout().split()
  subdir(fs.parent(script))
endforeach
