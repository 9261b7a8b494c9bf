# Each folder holds the examples of one release, as they were then. Never edit them: they must build and pass as they are.
foreach source : run_command('sh', '-c', 'LC_ALL=C ls */*.cpp', check: true).stdout().split()
  name = 'released_' + source.underscorify()
  arguments = run_command('sed', '-n', 's|^// Run with: ||p', source, check: true).stdout().split()
  test(name, find_program('../structure/in_scratch'), suite: 'slow', timeout: 900,
    args: [executable(name, source, dependencies: dimguard_precompiled_dep, override_options: unoptimized), arguments])
endforeach
