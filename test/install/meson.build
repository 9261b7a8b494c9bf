foreach way : ['pkg_config', 'cmake', 'subproject', 'archive']
  test('install_' + way, find_program('run'), args: [way, meson.project_build_root()], depends: dimguard,
    env: {'CXX': compiler}, suite: 'slow', timeout: 1200)
endforeach
