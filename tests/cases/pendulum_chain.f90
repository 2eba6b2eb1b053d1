! HDF5 Fortran: integrate coupled pendulums, extending a chunked history by a row now and then.
! Usage: pendulum_chain make|run
program pendulum_chain
  use hdf5
  implicit none
  integer(hsize_t), parameter :: n = 512
  character(len=8) :: step

  call get_command_argument(1, step)
  select case (step)
  case ('make')
  case ('run')
    call simulate()
  case default
    error stop 'usage: pendulum_chain make|run'
  end select

contains

  subroutine simulate()
    real(8), parameter :: dt = 1d-3
    real(8) :: angle(n), speed(n)
    integer(hid_t) :: file, space, layout, history
    integer(hsize_t) :: i, row
    integer :: tick, status

    angle = [(sin(0.05d0*i), i=1, n)]
    speed = 0
    call h5open_f(status); call check(status)
    call h5fcreate_f('chain.h5', H5F_ACC_TRUNC_F, file, status); call check(status)
    call h5screate_simple_f(2, [n, 0_hsize_t], space, status, [n, H5S_UNLIMITED_F])
    call check(status)
    call h5pcreate_f(H5P_DATASET_CREATE_F, layout, status); call check(status)
    call h5pset_chunk_f(layout, 2, [n, 50_hsize_t], status); call check(status)
    call h5dcreate_f(file, 'angle', H5T_NATIVE_DOUBLE, space, history, status, layout)
    call check(status)
    do row = 1, 150
      do tick = 1, 1400
        speed = speed + dt*(cshift(angle, 1) - 2*angle + cshift(angle, -1) - sin(angle))
        angle = angle + dt*speed
      end do
      call append(history, row, angle)
    end do
    call h5dclose_f(history, status); call check(status)
    call h5pclose_f(layout, status); call check(status)
    call h5sclose_f(space, status); call check(status)
    call h5fclose_f(file, status); call check(status)
    call h5close_f(status); call check(status)
    print '(f0.3)', sum(angle**2)
  end subroutine simulate

  subroutine append(history, row, values)
    integer(hid_t), intent(in) :: history
    integer(hsize_t), intent(in) :: row
    real(8), intent(in) :: values(n)
    integer(hsize_t), parameter :: extent(2) = [n, 1_hsize_t]
    integer(hid_t) :: in_memory, in_file
    integer :: status

    call h5dset_extent_f(history, [n, row], status); call check(status)
    call h5dget_space_f(history, in_file, status); call check(status)
    call h5sselect_hyperslab_f(in_file, H5S_SELECT_SET_F, [0_hsize_t, row - 1], extent, status)
    call check(status)
    call h5screate_simple_f(2, extent, in_memory, status); call check(status)
    call h5dwrite_f(history, H5T_NATIVE_DOUBLE, values, extent, status, in_memory, in_file)
    call check(status)
    call h5sclose_f(in_memory, status); call check(status)
    call h5sclose_f(in_file, status); call check(status)
  end subroutine append

  subroutine check(status)
    integer, intent(in) :: status

    if (status < 0) error stop 'an HDF5 call failed'
  end subroutine check

end program pendulum_chain
