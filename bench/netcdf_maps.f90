! netcdf_maps N writes the maps of maps.raw to out.h5, so many in a call, and prints the seconds.
! With 0, it writes a model's levels instead, one at a time across netCDF's own chunks.
program netcdf_maps
  use iso_fortran_env, only: int64, real32, real64
  use netcdf
  implicit none
  character(8) :: argument
  integer :: per_call

  call get_command_argument(1, argument)
  read (argument, *) per_call
  if (per_call > 0) then
    call write_maps(per_call)
  else
    call write_levels()
  end if

contains

  subroutine must(status)
    integer, intent(in) :: status
    if (status /= nf90_noerr) error stop 'netCDF has failed'
  end subroutine

  subroutine create(first, second, file, axes)
    integer, intent(in) :: first, second
    integer, intent(out) :: file, axes(3)
    call must(nf90_create('out.h5', nf90_netcdf4, file))
    call must(nf90_def_dim(file, 'first', first, axes(1)))
    call must(nf90_def_dim(file, 'second', second, axes(2)))
    call must(nf90_def_dim(file, 'time', nf90_unlimited, axes(3)))
  end subroutine

  subroutine write_maps(per_call)
    integer, intent(in) :: per_call
    real(real32), allocatable :: maps(:, :, :)
    integer(int64) :: begun, ended, rate
    integer :: input, file, axes(3), variable, step

    allocate (maps(720, 360, 120))
    open (newunit=input, file='maps.raw', access='stream', action='read')
    read (input) maps

    call system_clock(begun, rate)
    call create(720, 360, file, axes)
    call must(nf90_def_var(file, 'maps', nf90_float, axes, variable, chunksizes=[720, 360, 1], &
                           shuffle=.true., deflate_level=4))
    do step = 1, size(maps, 3), per_call
      call must(nf90_put_var(file, variable, maps(:, :, step:step + per_call - 1), [1, 1, step]))
    end do
    call must(nf90_close(file))
    call system_clock(ended)
    print *, real(ended - begun, real64) / rate
  end subroutine

  subroutine write_levels()
    integer, parameter :: levels = 47, nodes = 800000
    real(real64), allocatable :: values(:)
    integer :: file, axes(3), variable, level

    allocate (values(nodes))
    call create(levels, nodes, file, axes)
    call must(nf90_def_var(file, 'levels', nf90_double, axes, variable))
    do level = 1, levels
      values = level
      call must(nf90_put_var(file, variable, values, [level, 1, 1], [1, nodes, 1]))
    end do
    call must(nf90_close(file))
  end subroutine
end program
