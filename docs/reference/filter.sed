# What Doxygen sees of a header, which sed reads whole. The number of lines stays the same.

# Every pass has the same four members, which are described here once.
/namespace dimguard::passes/ {
  s|(\n  using needs = [^;]*;)\n|\1 ///< The rights that it asks for.\n|g
  s|(\n  static constexpr std::string_view name = [^;]*;)\n|\1 ///< In reports and on the command line.\n|g
  s|(\n  static constexpr std::string_view summary =[ \n]*"[^\n]*";)\n|\1 ///< Its line in the list of passes.\n|g
  s|\n  ((DIMGUARD_INLINE )?void operator\(\)\(Rewriter<needs>)|\n  /** Runs the pass. */ \1|g
}

# Doxygen can't place a specialization whose template it has not seen.
s|template <>\ninline constexpr bool detail::is_printable[^\n]*|\n|g
s|template <>([ \n])struct std::([a-z_]*)<|template <>\1struct detail_\2<|g
