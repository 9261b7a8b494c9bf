if build_bodies
  # The bodies in impl/ folders, compiled once. A unit holds files of one folder.
  bodies = run_command('sh', '-c', 'find dimguard -path "*/impl/*" -name "*.ipp" | LC_ALL=C sort', check: true)
  units = {}
  filling = {}
  foreach body : bodies.stdout().split()
    unit = filling.get(fs.parent(body), body)
    if units.get(unit, []).length() == get_option('files_per_unit')
      unit = body
    endif
    filling += {fs.parent(body): unit}
    units += {unit: units.get(unit, []) + ['#include "@0@"'.format(body)]}
  endforeach

  unit_sources = []
  foreach first, lines : units
    unit_sources += configure_file(input: 'unit.cpp.in', output: first.underscorify() + '.cpp',
      configuration: {'includes': '\n'.join(lines)})
  endforeach

  precompiled = declare_dependency(dependencies: dimguard_dep, compile_args: '-DDIMGUARD_PRECOMPILED')
  dimguard_precompiled_dep = declare_dependency(dependencies: precompiled,
    link_with: static_library('dimguard', unit_sources, dependencies: precompiled, install: top_level))
  meson.override_dependency('dimguard-precompiled', dimguard_precompiled_dep)
endif

if top_level
  install_subdir('dimguard', install_dir: get_option('includedir'))
  subdir('package')
endif
