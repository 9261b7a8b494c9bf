# Every NAME.cpp here becomes BUILD/docs/examples/NAME and is run as a test, which it passes by returning 0. It runs in
# an empty folder that has a link to test/fixtures. Two comments in its source change how:
#   // Run with: ARGUMENTS
#   // Built from the headers alone.
in_scratch = find_program('../../test/structure/in_scratch')
foreach source : run_command('sh', '-c', 'LC_ALL=C ls *.cpp', check: true).stdout().split()
  name = fs.stem(source)
  arguments = run_command('sed', '-n', 's|^// Run with: ||p', source, check: true).stdout().split()
  alone = run_command('grep', '-q', '^// Built from the headers alone', source, check: false).returncode() == 0
  example = dimguard
  if name != 'main'
    example = executable(name, source, override_options: unoptimized,
      dependencies: alone ? dimguard_dep : dimguard_precompiled_dep)
  endif
  test('example_' + name, in_scratch, args: [example, arguments], suite: alone ? 'slow' : 'examples', timeout: 900)
endforeach
