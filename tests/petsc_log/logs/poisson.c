/* The program that wrote the logs in this folder: the 7-point Laplacian on n^3 points, solved several times.
 */
#include <petscksp.h>

static PetscErrorCode assemble(PetscInt n, Mat *a) {
    PetscInt first, end;
    const PetscInt strides[] = {1, n, n * n};
    PetscCall(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, n * n * n, n * n * n, 7, NULL, 6,
                           NULL, a));
    PetscCall(MatGetOwnershipRange(*a, &first, &end));
    for (PetscInt row = first; row < end; row++) {
        PetscCall(MatSetValue(*a, row, row, 6, INSERT_VALUES));
        for (int axis = 0; axis < 3; axis++) {
            PetscInt place = row / strides[axis] % n;
            if (place > 0) PetscCall(MatSetValue(*a, row, row - strides[axis], -1, INSERT_VALUES));
            if (place < n - 1) PetscCall(MatSetValue(*a, row, row + strides[axis], -1, INSERT_VALUES));
        }
    }
    PetscCall(MatAssemblyBegin(*a, MAT_FINAL_ASSEMBLY));
    return MatAssemblyEnd(*a, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode enter_stage(const char *name) {
    PetscLogStage stage;
    PetscCall(PetscLogStageRegister(name, &stage));
    return PetscLogStagePush(stage);
}

/* With -staged, the set-up, one first solve and the timed solves each get a stage. */
int main(int argc, char **argv) {
    PetscInt n = 16, solves = 3;
    PetscBool staged = PETSC_FALSE;
    Mat a;
    Vec x, b;
    KSP ksp;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-n", &n, NULL));
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-solves", &solves, NULL));
    PetscCall(PetscOptionsGetBool(NULL, NULL, "-staged", &staged, NULL));
    PetscCall(assemble(n, &a));
    PetscCall(MatCreateVecs(a, &x, &b));
    PetscCall(VecSet(b, 1));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
    PetscCall(KSPSetOperators(ksp, a, a));
    PetscCall(KSPSetFromOptions(ksp));
    if (staged) {
        PetscCall(enter_stage("Set-up"));
        PetscCall(KSPSetUp(ksp));
        PetscCall(PetscLogStagePop());
        PetscCall(enter_stage("First solve"));
        PetscCall(KSPSolve(ksp, b, x));
        PetscCall(PetscLogStagePop());
        PetscCall(enter_stage("Timed solves"));
    }
    for (PetscInt solve = 0; solve < solves; solve++) PetscCall(KSPSolve(ksp, b, x));
    if (staged) PetscCall(PetscLogStagePop());
    PetscCall(KSPDestroy(&ksp));
    PetscCall(VecDestroy(&x));
    PetscCall(VecDestroy(&b));
    PetscCall(MatDestroy(&a));
    return PetscFinalize();
}
