#%Module1.0
# For Environment Modules and Lmod. It finds Shunt from its own place, also through a link:
#   ln -s PREFIX/share/shunt/modulefiles/shunt /site/modulefiles/shunt/@VERSION@
# In a copy, set `prefix` to the installed tree.
set file [file dirname [file normalize $ModulesCurrentModulefile/through-links]]
set prefix [file normalize $file/../../../..]

module-whatis "Shunt @VERSION@: runs each BLAS and LAPACK call by the fastest plan for its shape"
proc ModulesHelp {} {
  puts stderr "shunt run -- ./program\nsrun shunt run --report 'rank-%r.json' -- ./program\nman shunt"
}

if {![file exists $prefix/bin/shunt] && [module-info mode load]} {
  error "there is no Shunt in $prefix: set prefix in $file"
}

conflict shunt
prepend-path PATH $prefix/bin
prepend-path PKG_CONFIG_PATH $prefix/lib/pkgconfig
prepend-path CMAKE_PREFIX_PATH $prefix
# Without a MANPATH, man looks beside PATH. Setting one would hide the system's pages.
if {[info exists env(MANPATH)]} {
  prepend-path MANPATH $prefix/share/man
}

# To put every program that links libblas.so.3 or liblapack.so.3 under Shunt, without `shunt run`:
#   prepend-path LD_LIBRARY_PATH $prefix/lib/shunt
# To let all users read what `shunt tune --cache /site/shunt-cache` measured on each kind of node:
#   setenv SHUNT_CACHE $env(HOME)/.cache/shunt:/site/shunt-cache
