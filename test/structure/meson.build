foreach name : ['includes', 'front_end', 'docs', 'passes']
  test(name, python, args: files(name + '.py'), suite: 'compiler')
endforeach
test('headers_alone', python, args: [files('headers_alone.py'), '--compiler', compiler], suite: 'slow',
  is_parallel: false, timeout: 1200)
test('mixed_modes', find_program('mixed_modes'), args: compiler, suite: 'compiler')

public_headers = run_command('sh', '-c',
  'cd ../../include && find dimguard -name "*.hpp" ! -path "*/impl/*" | LC_ALL=C sort', check: true)
lines = []
foreach header : public_headers.stdout().split()
  lines += '#include <@0@>'.format(header)
endforeach
configure_file(input: '../../include/unit.cpp.in', output: 'every_header.hpp', configuration: {'includes': '\n'.join(lines)})
test('two_units', executable('two_units', 'first_unit.cpp', 'second_unit.cpp', 'pass_unit.cpp', dependencies: dimguard_dep,
  override_options: unoptimized + ['cpp_rtti=false']), suite: 'slow', workdir: root)
