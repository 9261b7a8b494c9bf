project('dimguard', 'cpp', version: '0.1.0', meson_version: '>=1.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=2'])

fs = import('fs')
top_level = not meson.is_subproject()
build_tests = get_option('tests').disable_auto_if(not top_level).allowed()
build_program = get_option('program').disable_auto_if(not top_level).allowed() or build_tests
build_bodies = get_option('precompiled') or build_program

# Each header needs only its own libraries, so a user of the headers may lack the others.
eigen = dependency('eigen3', required: build_bodies, include_type: 'system')
onnxruntime = dependency('libonnxruntime', required: get_option('onnxruntime'), include_type: 'system')
zip = dependency('libzip', required: false, include_type: 'system')
dimguard_dep = declare_dependency(include_directories: 'include', dependencies: [eigen, onnxruntime, zip],
  compile_args: (onnxruntime.found() ? ['-DDIMGUARD_WITH_ONNXRUNTIME'] : []) + (zip.found() ? ['-DDIMGUARD_WITH_LIBZIP'] : []))
meson.override_dependency('dimguard', dimguard_dep)

subdir('include')
if build_program
  # An ONNX Runtime that is loaded at run time may bring a newer libstdc++, as conda's does, and a process has only one.
  cpp = meson.get_compiler('cpp')
  own_libstdcxx = not onnxruntime.found() and cpp.has_header_symbol('cstddef', '__GLIBCXX__')
  # The linker keeps the first copy of an inline function that it meets, and the archive starts with the optimized ones.
  dimguard = executable('dimguard', 'docs/examples/main.cpp', dependencies: precompiled, link_whole: library, install: true,
    link_args: own_libstdcxx ? cpp.get_supported_link_arguments('-static-libstdc++') : [])
endif
shell_files = []
if build_program and top_level and meson.can_run_host_binaries()
  foreach name, how : {
    'dimguard.1': [['man-page'], get_option('mandir') / 'man1'],
    'dimguard.bash': [['completion', 'bash'], get_option('datadir') / 'bash-completion/completions'],
    '_dimguard': [['completion', 'zsh'], get_option('datadir') / 'zsh/site-functions'],
  }
    shell_files += custom_target(output: name, command: [dimguard, how[0]], capture: true, install: true, install_dir: how[1])
  endforeach
endif
one_file = custom_target(output: 'sizes.hpp', build_always_stale: true, build_by_default: false,
  command: [find_program('python3'), files('include/package/one_file.py'), '@OUTPUT@'])
if build_tests
  subdir('test')
  subdir('docs/examples')
  subdir('docs/lessons')
endif
if get_option('benchmarks')
  subdir('bench')
endif
