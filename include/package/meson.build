# What tells pkg-config and CMake about an installed copy. Both find the files relative to themselves, so the
# installation may be moved.
paths = {'includedir': get_option('includedir'), 'libdir': get_option('libdir')}
foreach name, folder : paths
  assert(not fs.is_absolute(folder), '@0@ must lie under the prefix'.format(name))
endforeach

up_from_libdir = []
foreach part : get_option('libdir').split('/')
  up_from_libdir += '..'
endforeach
package = paths + {'version': meson.project_version(), 'up_from_libdir': '/'.join(up_from_libdir)}
pkgconfig_folder = get_option('libdir') / 'pkgconfig'
cmake_folder = get_option('libdir') / 'cmake/dimguard'

configure_file(input: 'dimguard.pc.in', output: 'dimguard.pc', install_dir: pkgconfig_folder,
  configuration: package + {'requires': (eigen.found() ? 'eigen3' : '') + (zip.found() ? ' libzip' : ''),
    'defines': zip.found() ? '-DDIMGUARD_WITH_LIBZIP' : ''})
if build_bodies
  configure_file(input: 'dimguard-precompiled.pc.in', output: 'dimguard-precompiled.pc', install_dir: pkgconfig_folder,
    configuration: package + {'requires': onnxruntime.found() ? 'libonnxruntime' : ''})
endif
foreach name : ['dimguard-config.cmake', 'dimguard-config-version.cmake']
  configure_file(input: name + '.in', output: name, install_dir: cmake_folder,
    configuration: package + {'onnxruntime': onnxruntime.found() ? 'ON' : 'OFF', 'zip': zip.found() ? 'ON' : 'OFF'})
endforeach
install_data('dimguard-headers.cmake', install_dir: cmake_folder)
