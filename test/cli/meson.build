test('completion', python, args: [files('completion.py'), dimguard], suite: 'unit', timeout: 300)
