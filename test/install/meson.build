foreach way : ['pkg_config', 'cmake', 'fetch_content', 'subproject', 'archive', 'one_file']
  test('install_' + way, find_program('run'), args: [way, meson.project_build_root()],
    depends: way == 'one_file' ? one_file : [dimguard, shell_files], env: {'CXX': compiler}, suite: 'slow', timeout: 1200)
endforeach
