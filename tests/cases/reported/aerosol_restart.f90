! Add up the mass of each aerosol tracer in a model restart file.
! Report: https://github.com/Unidata/netcdf-c/issues/489
program aerosol_restart
  use netcdf
  implicit none
  integer, parameter :: tracers = 2000
  character(16) :: step, label
  integer :: file, var, n
  real :: field(36, 18, 1)
  real(8) :: mass = 0
  call get_command_argument(1, step)
  if (step == 'make') then
    call write_restart('restart.nc', nf90_unlimited)
    call write_restart('restart_b.nc', 1)
    stop
  end if
  call ok(nf90_open(trim(merge('restart.nc  ', 'restart_b.nc', step == 'slow')), 0, file))
  do n = 1, tracers
    write (label, '(a,i4.4)') 'tracer', n
    call ok(nf90_inq_varid(file, label, var))
    call ok(nf90_get_var(file, var, field))  ! the slow line
    mass = mass + sum(field)
  end do
  call ok(nf90_close(file))
  print '(f0.2)', mass
contains
  subroutine write_restart(path, records)
    character(*), intent(in) :: path
    integer, intent(in) :: records
    integer :: dims(3), ids(tracers), i, k
    call ok(nf90_create(path, nf90_netcdf4, file))
    call ok(nf90_def_dim(file, 'lon', 36, dims(1)))
    call ok(nf90_def_dim(file, 'lat', 18, dims(2)))
    call ok(nf90_def_dim(file, 'time', records, dims(3)))
    do k = 1, tracers
      write (label, '(a,i4.4)') 'tracer', k
      call ok(nf90_def_var(file, label, nf90_float, dims, ids(k)))
    end do
    do k = 1, tracers
      field = reshape([(abs(sin(0.1 * i * k)), i = 1, size(field))], shape(field))
      call ok(nf90_put_var(file, ids(k), field))
    end do
    call ok(nf90_close(file))
  end subroutine
  subroutine ok(status)
    integer, intent(in) :: status
    if (status /= nf90_noerr) error stop trim(nf90_strerror(status))
  end subroutine
end program
