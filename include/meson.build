if build_bodies
  # The bodies in impl/ folders, compiled once. A unit holds files of one layer: a third of its time goes to headers.
  # The zip reader stays alone, so that only who reads an archive has to link libzip.
  bodies = run_command('sh', '-c', 'find dimguard -path "*/impl/*" -name "*.ipp" | LC_ALL=C sort', check: true)
  units = {}
  filling = {}
  foreach body : bodies.stdout().split()
    group = fs.name(fs.parent(body)) == 'zip' ? body : body.split('/')[1]
    unit = filling.get(group, body)
    if units.get(unit, []).length() == get_option('files_per_unit')
      unit = body
    endif
    filling += {group: unit}
    units += {unit: units.get(unit, []) + ['#include "@0@"'.format(body)]}
  endforeach

  # Optimizing takes half of the build's time, and these folders run too briefly to repay it.
  cool_folders = ['backend', 'cli', 'convert', 'matrix', 'report', 'torch', 'trace', 'verify']
  hot_sources = []
  cool_sources = []
  foreach first, lines : units
    source = configure_file(input: 'unit.cpp.in', output: first.underscorify() + '.cpp',
      configuration: {'includes': '\n'.join(lines)})
    if first.split('/')[1] in cool_folders
      cool_sources += source
    else
      hot_sources += source
    endif
  endforeach

  precompiled = declare_dependency(dependencies: dimguard_dep, compile_args: '-DDIMGUARD_PRECOMPILED')
  # Of what -O3 adds, only the kernels' vectorized loops are worth the wait.
  optimized = get_option('optimization') in ['2', '3']
  hot_bodies = static_library('hot_bodies', hot_sources, dependencies: precompiled,
    override_options: optimized ? ['optimization=2'] : [],
    cpp_args: optimized ? ['-ftree-vectorize', '-fno-semantic-interposition'] : [])
  library = static_library('dimguard', cool_sources, link_whole: hot_bodies, dependencies: precompiled, install: top_level,
    override_options: optimized ? ['optimization=g'] : [])
  dimguard_precompiled_dep = declare_dependency(dependencies: precompiled, link_with: library)
  meson.override_dependency('dimguard-precompiled', dimguard_precompiled_dep)
endif

if top_level
  install_subdir('dimguard', install_dir: get_option('includedir'))
  subdir('package')
endif
