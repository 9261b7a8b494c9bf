executable('list_table', 'list_table.cpp', dependencies: dimguard_precompiled_dep, override_options: unoptimized,
  build_by_default: false)
