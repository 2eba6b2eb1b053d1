! netCDF-Fortran: a restart is written level by level, but level varies fastest in the file.
! https://github.com/FESOM/fesom2/issues/103
! Usage: mesh_restart make|slow|fixed
program mesh_restart
  use netcdf
  implicit none
  integer, parameter :: nodes = 180000, levels = 47
  character(len=8) :: step

  call get_command_argument(1, step)
  select case (step)
  case ('make')
  case ('slow')
    call write_restart(level_first=.true.)
  case ('fixed')
    call write_restart(level_first=.false.)
  case default
    error stop 'usage: mesh_restart make|slow|fixed'
  end select

contains

  subroutine write_restart(level_first)
    logical, intent(in) :: level_first
    real(8), allocatable :: layer(:)
    integer :: file, var, node_dim, level_dim, level, node

    allocate (layer(nodes))
    call check(nf90_create('restart.nc', nf90_netcdf4, file))
    call check(nf90_def_dim(file, 'node', nodes, node_dim))
    call check(nf90_def_dim(file, 'level', levels, level_dim))
    if (level_first) then
      call check(nf90_def_var(file, 'salt', nf90_double, [level_dim, node_dim], var))
    else
      call check(nf90_def_var(file, 'salt', nf90_double, [node_dim, level_dim], var))
    end if
    call check(nf90_enddef(file))
    do level = 1, levels
      do node = 1, nodes
        layer(node) = 34 + 0.01d0*level + 1d-6*node
      end do
      if (level_first) then
        call check(nf90_put_var(file, var, layer, start=[level, 1], count=[1, nodes]))
      else
        call check(nf90_put_var(file, var, layer, start=[1, level], count=[nodes, 1]))
      end if
    end do
    call check(nf90_close(file))
    print '(f0.3)', sum(layer)
  end subroutine write_restart

  subroutine check(status)
    integer, intent(in) :: status

    if (status /= nf90_noerr) error stop trim(nf90_strerror(status))
  end subroutine check

end program mesh_restart
