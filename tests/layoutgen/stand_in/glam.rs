//! Stands in for the crate glam: the sizes and alignments of its types where there is SIMD.
macro_rules! types {
    ($($name:ident: $scalar:ty, $count:literal, $alignment:literal;)*) => {$(
        #[derive(Clone, Copy, Debug, Default)]
        #[repr(C, align($alignment))]
        pub struct $name([$scalar; $count]);
        impl $name {
            pub const ZERO: Self = Self([0 as $scalar; $count]);
        }
    )*};
}

macro_rules! plain {
    ($scalar:ty: $($name:ident $count:literal),*) => {$(
        #[derive(Clone, Copy, Debug, Default)]
        #[repr(C)]
        pub struct $name([$scalar; $count]);
        impl $name {
            pub const ZERO: Self = Self([0 as $scalar; $count]);
        }
    )*};
}

types! { Vec3A: f32, 4, 16; Vec4: f32, 4, 16; Mat2: f32, 4, 16; Mat3A: f32, 12, 16; Mat4: f32, 16, 16; }
plain!(f32: Vec2 2, Vec3 3, Mat3 9);
plain!(f64: DVec2 2, DVec3 3, DVec4 4, DMat2 4, DMat3 9, DMat4 16);
plain!(i8: I8Vec2 2, I8Vec3 3, I8Vec4 4);
plain!(u8: U8Vec2 2, U8Vec3 3, U8Vec4 4);
plain!(i16: I16Vec2 2, I16Vec3 3, I16Vec4 4);
plain!(u16: U16Vec2 2, U16Vec3 3, U16Vec4 4);
plain!(i32: IVec2 2, IVec3 3, IVec4 4);
plain!(u32: UVec2 2, UVec3 3, UVec4 4);
plain!(i64: I64Vec2 2, I64Vec3 3, I64Vec4 4);
plain!(u64: U64Vec2 2, U64Vec3 3, U64Vec4 4);
